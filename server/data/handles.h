#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <utility>

#include "server/command/errors.h"
#include "server/data/dataset.h"
#include "store/keyspace/key_handle.h"

// A command's handles on keys. One is false if its key does not exist, stays right beside other handles on
// the same key, and needs the key's name to last as long as it does.
namespace aerie {

// Lets `->` reach a view that is made on the spot.
template <class View>
struct Arrow {
  View* operator->() { return &view; }
  View view;
};

// A key of any type, for reading.
class KeyReader {
 public:
  KeyReader(Scope& scope, int db, std::string_view key, Use use)
      : handle_(scope.dataset.keyspace_[db], key), scope_(scope) {
    if (scope.error.is_set()) [[unlikely]] {
      open_after_error();
      return;
    }
    scope.error.note_opened_key();
    scope.dataset.open(handle_, db, use, scope);
  }

  explicit operator bool() const { return handle_.exists(); }
  std::string_view key() const { return handle_.key(); }
  // Fails unless the key is missing or has this type.
  void require(store::Type wanted) const {
    if (handle_.exists() && !handle_.entry().is(wanted)) fail(errors::wrong_type);
  }

  // The rest is for a key that exists.
  store::Type type() const { return handle_.type(); }
  Expiry expiry() const { return handle_.expiry(); }
  const store::Value& value() const { return handle_; }
  // Counts as a use, even under CLIENT NO-TOUCH.
  void touch() { scope_.dataset.touch(handle_); }
  // A view of a key that is known to have View's type.
  template <class View>
  const View as() const {
    auto& handle = const_cast<store::KeyHandle&>(handle_);
    const Dataset& dataset = scope_.dataset;
    if constexpr (requires { View(handle, dataset.limits, dataset.now()); }) {
      // The value may still hold expired fields, which only a primary's commands see.
      if (handle.entry().has_expiring_fields() && !scope_.session.is_from_primary_or_aof())
        return View(handle, dataset.limits, dataset.now());
    }
    return View(handle, dataset.limits);
  }

 protected:
  // As require(), but it may put the error off. `own_writers` is 1 for a KeyWriter.
  void expect(store::Type wanted, std::size_t own_writers) {
    if (handle_.exists() && !handle_.entry().is(wanted)) [[unlikely]]
      meet_wrong_type(own_writers);
  }
  void meet_wrong_type(std::size_t own_writers);

  store::KeyHandle handle_;
  Scope& scope_;

 private:
  void open_after_error();
};

// A key of one type, for reading.
template <class View>
class Read : public KeyReader {
 public:
  Read(Scope& scope, int db, std::string_view key, Use use) : KeyReader(scope, db, key, use) {
    expect(View::type, 0);
  }

  const View operator*() const { return as<View>(); }
  Arrow<const View> operator->() const { return {as<View>()}; }
};

// A key of any type, for writing. Whoever changes something through it then calls changed().
// When it closes, a collection that was emptied goes, and so does a key that was made but never changed.
class KeyWriter : public KeyReader {
 public:
  KeyWriter(Scope& scope, int db, std::string_view key, Use use)
      : KeyReader(scope, db, key, use), db_(db), is_new_(!handle_.exists()) {
    ++scope.writers;
  }
  KeyWriter(KeyWriter&& other) noexcept
      : KeyReader(static_cast<KeyReader&&>(other)),
        db_(other.db_),
        is_new_(std::exchange(other.is_new_, false)),
        has_changed_(std::exchange(other.has_changed_, false)),
        replaced_(other.replaced_) {}
  ~KeyWriter() {
    if (handle_.exists() && (is_new_ || (has_changed_ && !handle_.entry().is(store::Type::string)))) close();
  }

  // Feeds WATCH, tracking, notifications, blocked clients and the `save` rules, and has the command
  // propagated.
  void changed(Event event, std::int64_t count = 1) { note_change(event, count, {}); }
  void changed(Event event, Arguments fields) { note_change(event, std::ssize(fields), fields); }

  // These make the key, or replace all of it.
  void put_string(std::string_view text, Expiry expiry = std::nullopt) {
    note_replacement();
    handle_.put_string(text, expiry);
    note_put();
  }
  void put(store::OwnedValue value, Expiry expiry = std::nullopt);
  // As the STORE commands do: put() and changed(), or for an empty collection the removal of any old value.
  void store_result(store::OwnedValue value, Event event);

  // The rest is for a key that exists.
  using KeyReader::value;
  store::Value& value() { return handle_; }
  store::Entry& entry() { return handle_.entry(); }
  void set_expiry(Expiry expiry) { handle_.set_expiry(expiry); }
  void erase() { handle_.erase(); }
  // With its expiry. Both keys still need their changed().
  void move_to(KeyWriter& target) {
    target.note_replacement();
    handle_.move_to(target.handle_);
  }
  // For a command that itself announces that the key is new or was overwritten.
  void imply_no_events() {
    is_new_ = false;
    replaced_.reset();
  }
  // Removes an emptied collection now, so that its `del` event comes before the command's next one.
  void remove_if_empty();
  // Opening a key removes only so many of its expired fields. If some are left, a command first removes those
  // that it is about to change, and then says so. The key may go with them.
  bool has_expired_fields() const {
    return !scope_.session.is_from_primary_or_aof() && scope_.dataset.has_expired_fields(handle_.entry());
  }
  void note_expired_fields(Arguments removed);

 private:
  void note_replacement() {
    scope_.stop_if_failed();
    if (handle_.exists()) replaced_ = handle_.type();
  }
  void note_put() {
    if (StringObserver* observer = scope_.dataset.string_observer) [[unlikely]]
      observer->on_put(db_, handle_);
  }
  void note_change(Event event, std::int64_t count, Arguments fields) {
    if (!handle_.exists()) scope_.stop_if_failed();
    Dataset& dataset = scope_.dataset;
    dataset.changes_ += count;
    if (handle_.exists()) dataset.keyspace_.shared().access.note_change(handle_.entry());
    if (!dataset.observers.empty()) announce(event, fields);
    scope_.has_changed = has_changed_ = true;
    is_new_ = false;
  }
  void announce(Event event, Arguments fields);
  void close() noexcept;

  int db_;
  bool is_new_;
  bool has_changed_ = false;
  std::optional<store::Type> replaced_;
};

// A key of one type, for writing.
template <class View>
class Write : public KeyWriter {
 public:
  Write(Scope& scope, int db, std::string_view key) : KeyWriter(scope, db, key, Use::write) {
    expect(View::type, 1);
  }

  // Makes the key, with an empty value, if it is missing.
  View create() {
    if (!handle_.exists()) {
      scope_.stop_if_failed();
      handle_.put_empty(View::type);
    }
    return **this;
  }
  View operator*() { return View(handle_, scope_.dataset.limits); }
  Arrow<View> operator->() { return {**this}; }
};

// A value that is built apart from any key, so that a command that fails halfway has changed nothing.
template <class View>
class Draft {
 public:
  explicit Draft(const store::EncodingLimits& limits) : limits_(limits) {}

  View operator*() { return View(value_, limits_); }
  Arrow<View> operator->() { return {**this}; }
  store::OwnedValue finish() { return std::move(value_); }

 private:
  store::OwnedValue value_{View::type};
  const store::EncodingLimits& limits_;
};

}  // namespace aerie
