//===- Case.cpp - The table of cases --------------------------------------===//

#include "Case.h"

using namespace tile;
using namespace tile::conformance;

std::string
conformance::substitute(std::string text,
                        const std::map<std::string, std::string> &values) {
  for (const auto &[name, value] : values)
    for (size_t at = 0; (at = text.find("$" + name, at)) != std::string::npos;)
      text.replace(at, name.size() + 1, value);
  return text;
}

Table conformance::getTable() {
  Table table;
  for (auto add : {addStatedCases, addFaultCases, addKernelCases, addTypeCases,
                   addShapeCases, addCustomCases, addProgramCases,
                   addNumericCases, addDescriptionCases})
    add(table);
  return table;
}
