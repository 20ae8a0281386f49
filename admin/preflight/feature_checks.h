#pragma once

#include "admin/preflight/survey.h"

// Each asks the source what it uses, and tries that on Aerie's own tables and parsers.
namespace aerie::admin {

void check_commands(Survey& survey);
void check_modules(Survey& survey);
void check_search_indexes(Survey& survey);
void check_functions(Survey& survey);
// Also gives the offline server the source's limits on encodings, which decide the memory that keys take.
void check_settings(Survey& survey);
void check_users(Survey& survey);

}  // namespace aerie::admin
