// What `gpusym sched` shows.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "gpusym/v1/sched.pb.h"
#include "symbolizer/nvidia/models/sched_tables.h"

namespace gpusym::nvidia {

struct SchedQuery {
  // Targets or products; none means all. Two that have classes are compared.
  std::vector<std::string> targets;
  std::vector<uint32_t> classes;  // To show in full, instead of a comparison.
};

// A target or a class that the tables lack throws kNotFound.
v1::SchedReport InspectSchedTables(const SchedTables& tables, const SchedQuery& query);

//   sm_90: 18 dependency rules
//     lacks 6 classes (rule 4): 41, 561, 562, 563, 566, 567
//   sm_90a: 256 dependency rules
//     lacks no class
//
//   sm_90 against sm_90a: 6 of the 18 classes that both list differ
//     class 41: sm_90 lacks it
std::string SchedReportText(const v1::SchedReport& report);

}  // namespace gpusym::nvidia
