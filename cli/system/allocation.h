#pragma once

namespace gpusign {

// Makes a failed allocation end the process with exit status 3, in C++, GMP and OpenSSL alike.
// OpenSSL's blocks are also wiped when they are freed. Call it before any of the three is used.
//
// To report the failure instead is not safe. GMP aborts. OpenSSL crashes, or answers as it does for
// a bad key or signature. Streams swallow std::bad_alloc, and it cannot leave a noexcept function.
void end_when_allocation_fails();

}  // namespace gpusign
