#pragma once

#include <string>

// The server as a process. Each file here stands alone: the log, signals, the crash report, limits on
// resources, helper threads, and in this one the ways to run as a service.
//
// What init systems expect of a server.
namespace aerie {

// Goes on in a detached child, with the standard streams on /dev/null and the same working directory; the
// parent exits. Call it before making any thread or event loop. Throws std::system_error.
void daemonize();

// A file that holds this process's id for as long as the object lives. As in Redis, one that cannot be
// written is a warning in the log and no reason to stop.
class PidFile {
 public:
  explicit PidFile(const std::string& path);
  PidFile(const PidFile&) = delete;
  PidFile& operator=(const PidFile&) = delete;
  ~PidFile();

 private:
  std::string path_;  // Absolute, since the working directory can change. Empty if nothing was written.
};

// Tells a systemd unit of Type=notify how the server is doing.
class SystemdNotifier {
 public:
  // Whether systemd started this process and is listening.
  static bool is_expected();

  // One that is not enabled says nothing.
  explicit SystemdNotifier(bool enabled) : enabled_(enabled) {}

  void status(const std::string& text) const;
  void ready() const;
  void stopping() const;

 private:
  void send(const std::string& state) const;

  bool enabled_;
};

}  // namespace aerie
