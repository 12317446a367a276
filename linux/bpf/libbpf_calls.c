#include "bpf/libbpf_calls.h"

#include "platform/privileges.h"

#if HAVE_LIBBPF

bool libbpf_open(Libbpf *calls) {
    privileges_suspend();
    void *library = calls->library = dlopen("libbpf.so.1", RTLD_NOW | RTLD_LOCAL);
    privileges_resume();
    const bool bound = library LIBBPF_CALLS(LIBRARY_BIND);
    if (bound)
        calls->libbpf_set_print(NULL);
    return bound;
}

void libbpf_close(Libbpf *calls) {
    if (calls->library)
        dlclose(calls->library);
}

#endif
