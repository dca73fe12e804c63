#include <Python.h>

#define STEP steps = 3 * steps + 1;

static PyObject *start(PyObject *module, PyObject *nothing) {
    volatile long steps = 0;
#include "steps.h"
    return PyLong_FromLong(steps);
}

static PyObject *checksum(PyObject *module, PyObject *bytes) {
    const char *data = PyBytes_AS_STRING(bytes);
    unsigned long sum = 0;
    for (Py_ssize_t at = 0; at < PyBytes_GET_SIZE(bytes); at++)
        sum = 31 * sum + data[at];
    return PyLong_FromUnsignedLong(sum);
}

static PyObject *collatz(PyObject *module, PyObject *limit) {
    long steps = 0;
    for (long start = PyLong_AsLong(limit); start > 0; start--)
        for (long n = start; n > 1; steps++)
            n = n % 2 ? 3 * n + 1 : n / 2;
    return PyLong_FromLong(steps);
}

static PyMethodDef functions[] = {
    {"start", start, METH_NOARGS}, {"checksum", checksum, METH_O}, {"collatz", collatz, METH_O}, {0}};
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "native", NULL, -1, functions};

PyMODINIT_FUNC PyInit_native(void) { return PyModule_Create(&definition); }
