// The inline tables are made up; only their columns are ptxas's.
#include <gmock/gmock.h>
#include <rapidcheck.h>

#include "symbolizer/nvidia/models/sched_model.h"
#include "symbolizer/nvidia/models/sched_report.h"
#include "tests/nvidia_models/describe.h"
#include "tests/support/files.h"

namespace gpusym::nvidia {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

constexpr std::string_view kTwoTargets =
    "sm\tidx\tunit\trule\tlat\n"
    "sm_90\t0\t1\t1\t10\nsm_90\t1\t2\t4\t255\nsm_90\t2\t3\t0\t30\n"
    "sm_90a\t5\t1\t1\t10\nsm_90a\t6\t2\t1\t20\nsm_90a\t7\t3\t0\t31\nsm_90a\t8\t9\t0\t90\n";

SchedTables TablesOf(std::string_view text, const char* file = "rules_sm_90a.tsv") {
  SchedTables tables;
  Warnings warnings;
  tables.Add(text, file, warnings);
  return tables;
}

std::vector<uint32_t> Differing(const v1::SchedReport& report) {
  std::vector<uint32_t> ids;
  for (const v1::SchedDifference& difference : report.comparison().differences())
    ids.push_back(difference.id());
  return ids;
}

v1::Annotation WithClasses(std::string_view classes, std::string_view text, std::string_view gpu,
                           Warnings& warnings) {
  v1::Annotation annotation = Described(text, gpu);
  SchedModel(TablesOf(kTwoTargets), classes, "classes.tsv", warnings)
      ->Apply(text, GetVendor().FindGpu(gpu), annotation, warnings);
  return annotation;
}

TEST(SchedTables, EverySavedFormGivesTheSameFields) {
  for (const char* text :
       {"unit_id\trule_type\tlatency\n7\t1\t10\n", "unit\trule\tlat\r\n7\t1\t10\r\n\t\t\r\n",
        "\xEF\xBB\xBFRules\n\n\"Unit ID\",RULE_TYPE,Latency,\n7, 1 ,010,\n", "# note\nlat;rule;unit\n10;1;7",
        "unit  rule  lat\n   7     1   10\n", "unit,rule,lat\n7.0,1.0,1e1\n"}) {
    EXPECT_EQ(TablesOf(text).FieldsOf("sm_90a", 7), (SchedFields{{"latency", "10"}, {"rule_type", "1"}}))
        << text;
  }
}

TEST(SchedTables, TheTargetComesFromTheFilesName) {
  EXPECT_EQ(SchedTargetName("dependency_rules_sm_90a"), "sm_90a");
  EXPECT_EQ(SchedTargetName("latency_table_sm10x"), "sm_10x");
  EXPECT_EQ(SchedTargetName("90A"), "sm_90a");
  EXPECT_EQ(SchedTargetName("mine"), "mine");
}

TEST(SchedTables, AClassJoinsItsFamilysDescriptor) {
  SchedTables tables = TablesOf(kTwoTargets);
  Warnings warnings;
  tables.Add("class_id\tpipeA_hex\n2\t00ff\n", "latency_table_sm8x.tsv", warnings);
  EXPECT_EQ(tables.FieldsOf("sm_90a", 2),
            (SchedFields{{"latency", "20"}, {"pipea_hex", "00ff"}, {"rule_type", "1"}}));
}

TEST(SchedTables, AScoreboardRowMayBeEmpty) {
  EXPECT_EQ(TablesOf("idx\ttriplet_count\tsb_id\tthreshold\tmask\n0\t0\t\t\t\n1\t1\t2\t5\t8\n")
                .targets()
                .at("sm_90a")
                .scoreboards.size(),
            2U);
}

TEST(SchedTables, ConflictingRowsAreReported) {
  SchedTables tables = TablesOf(kTwoTargets);
  Warnings warnings;
  tables.Add("unit\trule\tlat\n1\t1\t11\n", "sm_90.tsv", warnings);
  EXPECT_THAT(warnings.all(), ElementsAre(HasSubstr("other values")));
}

TEST(SchedTables, BadFilesNameThePlaceAndTheCause) {
  const auto error = [](const char* text) { return testing::ErrorOf([&] { TablesOf(text, "t.tsv"); }); };
  EXPECT_THAT(error(""), HasSubstr("not a ptxas scheduling table"));
  EXPECT_THAT(error("unit\trule\n"), HasSubstr("no rows"));
  EXPECT_THAT(error("unit\trule\tlat\n1\t1\n"), HasSubstr("t.tsv:2: latency is ''"));
  EXPECT_THAT(error("unit\trule\n1\t1\t1\n"), HasSubstr("t.tsv:2: the row has 3 cells"));
  EXPECT_THAT(error("unit\trule\n-1\t1\n"), HasSubstr("not a class number"));
  EXPECT_THAT(error("unit\trule\n1.5\t1\n"), HasSubstr("t.tsv:2: unit_id is '1.5'"));
  EXPECT_THAT(error("unit\trule\n1\t1\n#REF!\t1\n"), HasSubstr("t.tsv:3: unit_id is '#REF!'"));
  EXPECT_THAT(error("sm\tunit\trule\nsm_90\t1\t1\nTotal\t1\t1\n"), HasSubstr("t.tsv:3: sm is 'Total'"));
  EXPECT_THAT(error("sb_id\tthreshold\n-\tcycles\n"), HasSubstr("t.tsv:2: sb_id is '-'"));
}

TEST(SchedReport, ListsWhatATargetLacks) {
  const v1::SchedReport report = InspectSchedTables(TablesOf(kTwoTargets), {});
  EXPECT_THAT(report.targets(0).lacks(), ElementsAre(2));
  EXPECT_THAT(report.targets(1).lacks(), IsEmpty());
}

TEST(SchedReport, ComparesOnlyTheClassesThatBothTargetsList) {
  EXPECT_THAT(SchedReportText(InspectSchedTables(TablesOf(kTwoTargets), {.targets = {"90", "h100"}})),
              HasSubstr("sm_90 against sm_90a: 2 of the 3 classes that both list differ\n"
                        "  class 2: sm_90 lacks it\n"
                        "  class 3: latency 30 -> 31\n"
                        "  not compared: 0 listed only for sm_90, and 1 only for sm_90a\n"));
}

TEST(SchedReport, ShowsAClassOnEachTargetThatListsIt) {
  const v1::SchedReport report = InspectSchedTables(TablesOf(kTwoTargets), {.classes = {9}});
  ASSERT_EQ(report.classes_size(), 1);
  EXPECT_EQ(report.classes(0).fields().at("latency"), "90");
}

TEST(SchedReport, AnUnknownTargetOrClassIsAnError) {
  const auto error = [](const SchedQuery& query) {
    return testing::ErrorOf([&] { InspectSchedTables(TablesOf(kTwoTargets), query); });
  };
  EXPECT_THAT(error({.targets = {"sm_80"}}), HasSubstr("they have sm_90, sm_90a"));
  EXPECT_THAT(error({.classes = {77}}), HasSubstr("no class 77"));
}

TEST(SchedReport, Sm90aAddsSixClassesInTheRealTables) {
  SKIP_WITHOUT_SHARED_DATA();
  const std::filesystem::path folder = testing::Shared("data/ptxas-sched");
  for (const std::filesystem::path& path : {folder, folder / "sample_dependency_rules_sm_90_and_90a.tsv"}) {
    SchedTables tables;
    Warnings warnings;
    tables.Read(path, warnings);
    EXPECT_THAT(Differing(InspectSchedTables(tables, {})), ElementsAre(41, 561, 562, 563, 566, 567));
    EXPECT_THAT(warnings.all(), IsEmpty());
  }
}

TEST(SchedModel, AttachesRawFieldsAndLeavesTheTimingAlone) {
  Warnings warnings;
  const v1::Annotation annotation = WithClasses("mnemonic,class\nFFMA,3\n", "FFMA", "h100", warnings);
  EXPECT_EQ(annotation.compiler_fields().at("class"), "3");
  EXPECT_EQ(annotation.compiler_fields().at("latency"), "31");
  EXPECT_EQ(annotation.timing().SerializeAsString(), TimingOf("FFMA", "h100").SerializeAsString());
}

TEST(SchedModel, TheRowWithMostMatchingModifiersWins) {
  Warnings warnings;
  EXPECT_EQ(WithClasses("ldg.128 3\nLDG 1\n", "LDG.E.128", "h100", warnings).compiler_fields().at("class"),
            "3");
  EXPECT_EQ(WithClasses("ldg.128 3\nLDG 1\n", "LDG.E", "h100", warnings).compiler_fields().at("class"), "1");
}

TEST(SchedModel, AnAmbiguousOrUncoveredTargetAttachesNothing) {
  Warnings warnings;
  EXPECT_THAT(WithClasses("FFMA 1", "FFMA", "", warnings).compiler_fields(), IsEmpty());
  EXPECT_THAT(WithClasses("FFMA 1", "FFMA", "a100", warnings).compiler_fields(), IsEmpty());
  EXPECT_THAT(warnings.all(), ElementsAre(HasSubstr("--gpu"), HasSubstr("no classes for sm_80")));
}

TEST(SchedModel, WarnsOfAClassThatTheTargetLacks) {
  Warnings warnings;
  WithClasses("HGMMA\t2", "HGMMA", "sm_90", warnings);
  EXPECT_THAT(warnings.all(), Contains(HasSubstr("sm_90 lacks class 2")));
}

TEST(SchedModel, ABadClassNamesItsLine) {
  Warnings warnings;
  EXPECT_THAT(testing::ErrorOf([&] { WithClasses("# mine\nFFMA\tfour\nLDG\t1", "FFMA", "", warnings); }),
              HasSubstr("classes.tsv:2"));
  EXPECT_THAT(testing::ErrorOf([&] { WithClasses("FFMA\t\nLDG\t1", "FFMA", "", warnings); }),
              HasSubstr("classes.tsv:1"));
}

TEST(SchedModel, EverySavedFormGivesTheSameClass) {
  for (const char* text : {"LDG.E 3", "LDG.E;3", "ldg.e,3.0,a note", "class\tmnemonic\r\n3\tLDG.E\r\n"}) {
    Warnings warnings;
    EXPECT_EQ(WithClasses(text, "LDG.E", "h100", warnings).compiler_fields().at("class"), "3") << text;
    EXPECT_THAT(warnings.all(), IsEmpty()) << text;
  }
}

TEST(SchedModel, AMisspeltMnemonicIsReported) {
  Warnings warnings;
  WithClasses("FFMA 1\nFMMA 3", "FFMA", "h100", warnings);
  EXPECT_THAT(warnings.all(), ElementsAre(HasSubstr("classes.tsv:2: 'FMMA' is no known opcode")));
}

TEST(SchedTablesProperty, AnySeparatorGivesBackEveryRule) {
  EXPECT_TRUE(rc::check([](std::map<uint32_t, int> latencies) {
    latencies[0] = -1;
    const char separator = *rc::gen::element('\t', ',', ';', ' ');
    std::string text = fmt::format("unit{0}rule{0}lat\n", separator);
    for (const auto& [id, latency] : latencies)
      text += fmt::format("{1}{0}1{0}{2}\n", separator, id, latency);
    const SchedTables tables = TablesOf(text);
    std::map<uint32_t, int> read;
    for (const auto& [id, fields] : tables.targets().at("sm_90a").rules)
      read[id] = std::stoi(fields.at("latency"));
    RC_ASSERT(read == latencies);
  }));
}

}  // namespace
}  // namespace gpusym::nvidia
