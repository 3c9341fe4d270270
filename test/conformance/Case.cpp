//===- Case.cpp - The table of cases --------------------------------------===//

#include "Case.h"

using namespace tile;
using namespace tile::conformance;
using namespace tile::runtime;

bool Case::appliesTo(std::string_view backend) const {
  return onlyOn.empty() || onlyOn.find(backend) != std::string::npos;
}

std::string Case::getSchedule() const {
  return attribute.empty() ? stringifySchedule(schedule).str()
                           : concat("#tile.schedule<", attribute, '>');
}

std::string Case::getBuildKey() const {
  return concat(program, '\n', getSchedule(), ' ',
                static_cast<int>(description), ' ', tuning,
                maySpill ? " may spill" : "", fuses ? "" : " unfused");
}

const std::string *Case::getReferenceProgram() const {
  if (!limits.empty())
    return &limits;
  if (!equivalent.empty())
    return &equivalent;
  return stated.empty() && error.empty() ? &program : nullptr;
}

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
  for (auto add :
       {addStatedCases,      addFaultCases,   addIndexCases,    addKernelCases,
        addTypeCases,        addShapeCases,   addOddShapeCases, addCustomCases,
        addProgramCases,     addNumericCases, addExactCases,    addViewCases,
        addDescriptionCases, addTuningCases,  addStripCases,    addAtomicCases,
        addGradientCases,    addRandomCases,  addVectorCases,   addPieceCases,
        addPrintCases,       addFusionCases,  addLinalgCases,   addReaderCases,
        addStatisticCases,   addMaskCases,    addChainCases,    addJoinCases,
        addScanCases,        addSegmentCases})
    add(table);
  return table;
}
