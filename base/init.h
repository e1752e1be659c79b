#ifndef TANDEM_BASE_INIT_H_
#define TANDEM_BASE_INIT_H_

namespace tandem {

// Call this first in `main`. Tandem starts its worker processes by running the
// same program again; in such a process, Init does the worker's job and never
// returns. Anywhere else it returns at once. A program that has not called it
// gets an error when it would start a worker.
//
// Workers know the environments and models that were registered before this
// call.
void Init(int argc, char** argv);

}  // namespace tandem

#endif  // TANDEM_BASE_INIT_H_
