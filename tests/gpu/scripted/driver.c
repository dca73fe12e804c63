/* Scripted replies in place of libcuda and NVML. No card has given them.
 * With CUDA_SCRIPTED_LOG, a context takes a second and is noted there. Without, each call is printed. */
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define HANDLE ((void *)0x7f0000000001) /* It does not fit in an int. */
#define FILLER 0x7f0000001000ULL

static pid_t owner;
/* The seconds that the card has worked, that at each event, and when its queue will be empty. */
static double worked, recorded[2], idle_at;

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + time.tv_nsec / 1e9;
}
static int say(const char *what, int is_right) {
    if (!getenv("CUDA_SCRIPTED_LOG")) printf("%s\n", what), fflush(stdout);
    return !is_right;
}
/* One letter for each look at the clocks: t is throttled, p only at the power cap, i idle. */
static int looks;
static char state(void) {
    const char *script = getenv("CLOCKS");
    return looks <= (int)strlen(script) ? script[looks - 1] : '-';
}

/* Like the real one, it fails in a fork of a process that has called it. */
int cuInit(unsigned flags) {
    const char *log = getenv("CUDA_SCRIPTED_LOG");
    if (owner) return owner == getpid() ? flags : 3;
    owner = getpid();
    if (log) {
        int file = open(log, O_WRONLY | O_APPEND | O_CREAT, 0666);
        dprintf(file, "context\n"), close(file);
        open("/dev/nvidia0", O_RDWR), sleep(1);
    }
    return flags;
}
/* For the stand-ins of the frameworks. */
int scripted_launch(double seconds) {
    worked += seconds;
    idle_at = (idle_at > now() ? idle_at : now()) + seconds;
    return say("launch", owner == getpid());
}
int cuDeviceGet(int *device, int ordinal) { *device = 7; return ordinal; }
int cuDeviceGetUuid(char *uuid, int device) { memset(uuid, 0xbb, 16); return device != 7; }
int cuGraphDebugDotPrint(const char *graph, const char *path, unsigned flags) {
    FILE *file = fopen(path, "w");
    fputs(graph, file);
    return fclose(file);
}
int cuDevicePrimaryCtxRetain(void **context, int device) { *context = HANDLE; return device != 7; }
int cuCtxSetCurrent(void *context) { return context != HANDLE; }
int cuCtxSynchronize(void) {
    while (now() < idle_at) continue;
    return say("wait", owner == getpid());
}
int cuEventCreate(void **event, unsigned flags) {
    static int count;
    *event = (char *)HANDLE + count++;
    return flags;
}
int cuEventRecord(void *event, void *stream) {
    recorded[event != HANDLE] = worked;
    return say(event == HANDLE ? "start" : "stop", !stream);
}
int cuEventElapsedTime(float *milliseconds, void *start, void *stop) {
    *milliseconds = 1000 * (recorded[1] - recorded[0]) + 0.003; /* Events take time too. */
    return start != HANDLE || stop != (char *)HANDLE + 1;
}
int cuLaunchHostFunc(void *stream, void (*function)(void *), void *data) {
    function(data);
    return say("hold", !stream && (intptr_t)data == 1000);
}
int cuDeviceGetAttribute(int *value, int attribute, int device) { *value = 50 << 20; return attribute != 38; }
int cuMemAlloc_v2(unsigned long long *address, size_t size) { *address = FILLER; return 0; }
int cuMemsetD8Async(unsigned long long address, unsigned char value, size_t size, void *stream) {
    return say("flush", address == FILLER && size >= 50 << 20 && !stream);
}
int cuDeviceGetPCIBusId(char *id, int length, int device) { strncpy(id, "0000:3B:00.0", length); return 0; }

int nvmlInit_v2(void) { return !getenv("CLOCKS"); }
int nvmlDeviceGetHandleByPciBusId_v2(const char *id, void **device) {
    *device = HANDLE;
    return strcmp(id, "0000:3B:00.0");
}
int nvmlDeviceGetCurrentClocksThrottleReasons(void *device, unsigned long long *reasons) {
    looks++;
    *reasons = state() == 't' ? 0x40 : state() == 'p' ? 0x4 : state() == 'i' ? 0x1 : 0;
    return device != HANDLE;
}
int nvmlDeviceGetMaxClockInfo(void *device, int kind, unsigned *mhz) { *mhz = 1980; return kind != 1; }
int nvmlDeviceGetClockInfo(void *device, int kind, unsigned *mhz) {
    *mhz = state() == 'p' ? 1800 : 345;
    return kind != 1;
}
