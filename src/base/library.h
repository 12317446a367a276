/* Binds the functions of a library that is loaded on first use. Write a macro NAMES(EACH) that
 * applies EACH to every function's name. NAMES(LIBRARY_MEMBER) then declares the members of a
 * struct. */
#pragma once

#include <dlfcn.h>

#define LIBRARY_MEMBER(name) __typeof__(name) *(name);

/* `library NAMES(LIBRARY_BIND)` fills in `*calls`, and is true if dlopen() gave a `library` that
 * has them all. */
#define LIBRARY_BIND(name) &&(*(void **)&calls->name = dlsym(library, #name))
