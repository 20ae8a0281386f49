#pragma once

#include "admin/top/options.h"

// Each node has a NodeWatcher, whose threads wait for it so that the view never does. They run a Sampler,
// with its HotKeyTracker, and a KeySurveyor, which turn replies into the plain structs of sample.h.
//
// The main thread puts those into the Model, which knows the nodes and their history. summary.h adds nodes
// up, panels.h makes tables of that, and layout.h draws all on a Canvas. Only Terminal knows ncurses, and
// only Poller knows sockets and threads.
namespace aerie::admin {

// Runs until the user quits, or prints one picture if there is no terminal. Throws a std::runtime_error if
// the URL's server cannot be reached at the start, or the terminal cannot be used.
void run_top(const TopOptions& options);

}  // namespace aerie::admin
