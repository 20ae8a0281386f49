#pragma once

#include <memory>

#include "eventloop/backend.h"

namespace aerie::eventloop {

// Each is defined only where the system has the calls that it needs.
std::unique_ptr<Backend> make_epoll_backend();
std::unique_ptr<Backend> make_evport_backend();
std::unique_ptr<Backend> make_io_uring_backend();
std::unique_ptr<Backend> make_kqueue_backend();
std::unique_ptr<Backend> make_poll_backend();
std::unique_ptr<Backend> make_select_backend();

}  // namespace aerie::eventloop
