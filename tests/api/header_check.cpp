#include "header_check.c"  // NOLINT(bugprone-suspicious-include): the same checks, in the other language.

#include <metrosplat/metrosplat.hpp>
