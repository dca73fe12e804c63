// Soft-label cross entropy, two ways. T is the element's type, and SUM the type of a row's total.
#include <cuda_fp16.h>
#include <cub/block/block_reduce.cuh>

__device__ SUM loss_term(T probability, T label) {
  return -SUM(label) * log(max(SUM(probability), SUM(1e-20)));
}

// A thread for each element. All of a row's threads contend for its total, which starts at zero.
extern "C" __global__ void asvbot_atomic_cross_entropy(
    const T* probabilities, const T* labels, SUM* losses, long long rows, long long columns) {
  long long at = blockIdx.x * (long long)blockDim.x + threadIdx.x;
  if (at < rows * columns) {
    atomicAdd(losses + at / columns, loss_term(probabilities[at], labels[at]));
  }
}

// A block for each row.
extern "C" __global__ void asvbot_cub_cross_entropy(
    const T* probabilities, const T* labels, SUM* losses, long long rows, long long columns) {
  using Reduce = cub::BlockReduce<SUM, THREADS>;
  __shared__ typename Reduce::TempStorage storage;
  long long first = blockIdx.x * columns;
  SUM own = 0;
  for (long long column = threadIdx.x; column < columns; column += THREADS) {
    own += loss_term(probabilities[first + column], labels[first + column]);
  }
  SUM total = Reduce(storage).Sum(own);
  if (threadIdx.x == 0) losses[blockIdx.x] = total;
}
