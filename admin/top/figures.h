#pragma once

#include <optional>
#include <string>

#include "admin/top/sample.h"

// Figures for narrow columns: three digits and a unit. One that is not known is "-".
namespace aerie::admin::top {

// "12", "0.5" or "1.23k".
std::string count_text(std::optional<double> count);
// "512B" or "1.50M", in powers of 1024.
std::string bytes_text(std::optional<double> bytes);
// "250ns", "12.3ms" or "2.00s".
std::string time_text(std::optional<double> seconds);
// "12.3%" for 0.123.
std::string percent_text(std::optional<double> share);
// "45s", "12m", "3h" or "20d".
std::string age_text(std::optional<Seconds> age);

}  // namespace aerie::admin::top
