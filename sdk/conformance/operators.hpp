#pragma once

#include "form.hpp"

namespace kiln::conformance {

// An operator that suits the parameter, for any type of number.
Operator operator_for(const Form& form, const kiln_parameter& parameter);

}  // namespace kiln::conformance
