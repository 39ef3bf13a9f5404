#pragma once

#include <filesystem>
#include <memory>
#include <string_view>

#include "symbolizer/annotate/model_overlay.h"
#include "symbolizer/nvidia/models/sched_tables.h"

namespace gpusym::nvidia {

// Attaches the fields of an instruction's scheduling class as `compiler_fields`, and never touches its
// timing. `classes` is the text of the operator's file, with rows of a mnemonic and a class: "LDG.128 183".
std::shared_ptr<const ModelOverlay> SchedModel(SchedTables tables, std::string_view classes,
                                               const std::filesystem::path& classes_file, Warnings& warnings);

}  // namespace gpusym::nvidia
