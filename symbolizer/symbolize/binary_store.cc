#include "symbolizer/symbolize/binary_store.h"

#include <algorithm>
#include <chrono>
#include <deque>
#include <mutex>
#include <set>

#include "symbolizer/base/file.h"
#include "symbolizer/base/text.h"
#include "symbolizer/symbolize/content_hash.h"
#include "symbolizer/symbolize/kernel_match.h"

namespace gpusym {
namespace {

namespace fs = std::filesystem;
using Clock = std::chrono::steady_clock;

constexpr size_t kMostMissingIds = 1'000;
constexpr auto kFetchRetry = std::chrono::minutes(1);
// Kept under a name of its own, so that it cannot replace a full file that another replica just wrote.
constexpr std::string_view kStrippedSuffix = ".stripped";

// The build ID in "<id>/debuginfo" (Parca's bucket, debuginfod's cache), or in "<id>" with any extension.
std::string IdInPath(const fs::path& path) {
  const bool named_by_folder = path.filename() == "debuginfo" || path.filename() == "executable";
  std::string id = Lower((named_by_folder ? path.parent_path().filename() : path.stem()).string());
  const bool is_ours = path.extension() == kStrippedSuffix;
  // Short words such as "add" and "face" are hexadecimal too.
  return IsBuildId(id) && (named_by_folder || is_ours || id.size() >= 16) ? id : "";
}

std::vector<fs::path> SortedEntries(const fs::path& folder, Warnings& warnings) {
  std::vector<fs::path> paths;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; !error && entry != end; entry.increment(error)) {
    const std::string name = entry->path().filename().string();
    if (name != ".git" && !(name.starts_with('.') && name.ends_with(".tmp"))) paths.push_back(entry->path());
  }
  if (error) warnings.Add("cannot list {}: {}", Printable(folder.string()), error.message());
  std::ranges::sort(paths);
  return paths;
}

// A stripped or unhashable binary takes the claim as its ID, and any other as a second one.
void Claim(Binary& binary, std::string_view id) {
  if (id != binary.object.build_id) binary.claimed_id = id;
}

}  // namespace

struct BinaryStore::State {
  State(Vendors all, Options chosen)
      : vendors(all.begin(), all.end()),
        options(std::move(chosen)),
        cache(options.load, options.cache_bytes) {}

  // Each returns whether it met GPU code. Nothing is read twice.
  bool AddFile(const fs::path& path, const std::string& claimed_id, Warnings& warnings);
  bool AddFolder(const fs::path& folder, Warnings& warnings);
  void Insert(std::vector<Binary> binaries, BinaryFile file);
  std::vector<std::string> NewNames(const std::vector<Binary>& binaries);
  BinaryFile Keep(std::string_view bytes, const std::vector<std::string>& names);

  BinaryPtr Current(const std::string& id, Warnings& warnings);
  BinaryPtr Seek(const std::string& id, Warnings& warnings);
  std::vector<KernelCandidate> Named(const KernelQuery& query, Warnings& warnings);
  bool ReindexIfChanged(const Binary& binary, Warnings& warnings);
  bool NoteMissing(const std::string& id);

  const std::vector<const Vendor*> vendors;
  const Options options;
  KernelCache cache;
  std::mutex upload_mutex;  // Taken before `mutex`.

  std::mutex mutex;  // Guards all below, and is never held while a file is read.
  BinaryIndex index;
  std::map<FileVersion, std::set<std::string>> files_with_code;  // To the IDs that each is known by.
  std::set<FileVersion> other_files;
  std::vector<fs::path> roots;
  std::optional<FileVersion> folder_version;
  uint64_t bytes_in_memory = 0;
  StringMap<Clock::time_point> missing;  // To when each was last fetched.
  std::deque<std::string> missing_order;
};

void BinaryStore::State::Insert(std::vector<Binary> binaries, BinaryFile file) {
  const auto shared = std::make_shared<const BinaryFile>(std::move(file));
  const std::lock_guard lock(mutex);
  bytes_in_memory += shared->bytes.size();
  if (!shared->path.empty()) {
    if (binaries.empty()) other_files.insert(shared->version);
    for (const Binary& binary : binaries) {
      files_with_code[shared->version].insert({"", binary.object.build_id, binary.claimed_id});
    }
  }
  for (Binary& binary : binaries) {
    binary.file = shared;
    index.Add(std::move(binary));
  }
}

bool BinaryStore::State::AddFile(const fs::path& path, const std::string& claimed_id, Warnings& warnings) {
  const std::optional<FileVersion> version = VersionOf(path);
  std::error_code absent;
  if (!version || !fs::is_regular_file(path, absent)) return false;
  {
    const std::lock_guard lock(mutex);
    if (other_files.contains(*version)) return false;
    const auto known = files_with_code.find(*version);
    if (known != files_with_code.end() && known->second.contains(claimed_id)) return true;
  }
  std::vector<Binary> binaries;
  Warnings own;
  try {
    binaries = IndexBytes(FileBytes(path).view(), vendors, options.load.limits, own);
  } catch (const Error& error) {
    own.Add("not used: {}", error.what());
  }
  for (const std::string& warning : own.all()) warnings.Add("{}: {}", Printable(path.string()), warning);
  if (binaries.size() == 1) Claim(binaries.front(), claimed_id);
  const bool found = !binaries.empty();
  Insert(std::move(binaries), {path.string(), fs::absolute(path, absent), *version});
  return found || !own.all().empty();
}

bool BinaryStore::State::AddFolder(const fs::path& folder, Warnings& warnings) {
  bool found = false;
  std::set<FileVersion> visited;  // Build trees have links that lead in circles.
  for (std::deque<fs::path> pending{folder}; !pending.empty(); pending.pop_front()) {
    const std::optional<FileVersion> version = VersionOf(pending.front());
    if (!version || !visited.insert(*version).second) continue;
    for (const fs::path& path : SortedEntries(pending.front(), warnings)) {
      std::error_code absent;
      if (fs::is_directory(path, absent)) {
        pending.push_back(path);
      } else {
        found |= AddFile(path, IdInPath(path), warnings);
      }
    }
  }
  return found;
}

// A rebuild may have replaced the file, and then the index no longer describes it.
bool BinaryStore::State::ReindexIfChanged(const Binary& binary, Warnings& warnings) {
  const BinaryFile& file = *binary.file;
  if (file.path.empty() || VersionOf(file.path) == file.version) return false;
  {
    const std::lock_guard lock(mutex);
    index.Remove(file);
    files_with_code.erase(file.version);
  }
  AddFile(file.path, IdInPath(file.path), warnings);
  return true;
}

BinaryPtr BinaryStore::State::Current(const std::string& id, Warnings& warnings) {
  const auto indexed = [&] {
    const std::lock_guard lock(mutex);
    return index.WithId(id);
  };
  BinaryPtr binary = indexed();
  if (binary != nullptr && ReindexIfChanged(*binary, warnings)) binary = indexed();
  if ((binary != nullptr && binary->object.has_code) || !IsBuildId(id)) return binary;

  // Other replicas, and Parca, go on writing while this process runs.
  std::vector<fs::path> places;
  if (!options.folder.empty()) {
    places = {options.folder / id, options.folder / (id + std::string(kStrippedSuffix))};
  }
  {
    const std::lock_guard lock(mutex);
    for (const fs::path& root : roots) places.push_back(root / id / "debuginfo");
  }
  for (const fs::path& place : places) AddFile(place, id, warnings);
  return indexed();
}

// Returns whether it is time to ask the fetcher again.
bool BinaryStore::State::NoteMissing(const std::string& id) {
  const std::lock_guard lock(mutex);
  const auto [entry, is_new] = missing.try_emplace(id, Clock::now());
  if (!is_new) {
    if (Clock::now() - entry->second < kFetchRetry) return false;
    entry->second = Clock::now();
    return true;
  }
  missing_order.push_back(id);
  if (missing_order.size() > kMostMissingIds) {
    missing.erase(missing_order.front());
    missing_order.pop_front();
  }
  return true;
}

BinaryPtr BinaryStore::State::Seek(const std::string& id, Warnings& warnings) {
  if (id.empty()) return nullptr;
  BinaryPtr binary = Current(id, warnings);
  if (binary != nullptr || !IsBuildId(id) || !NoteMissing(id) || !options.fetch) return binary;
  try {
    if (const fs::path fetched = options.fetch(id); !fetched.empty()) AddFile(fetched, id, warnings);
  } catch (const Error& error) {
    warnings.Add("cannot fetch the binary with build ID {}: {}", id, error.what());
  }
  return Current(id, warnings);
}

std::vector<KernelCandidate> BinaryStore::State::Named(const KernelQuery& query, Warnings& warnings) {
  // Uploads are found by ID without this, so the folder is listed only once a name has to do.
  if (const auto version = options.folder.empty() ? std::nullopt : VersionOf(options.folder)) {
    std::unique_lock lock(mutex);
    if (version != folder_version) {
      lock.unlock();
      AddFolder(options.folder, warnings);
      lock.lock();
      folder_version = version;
    }
  }
  const auto indexed = [&] {
    const std::lock_guard lock(mutex);
    return index.WithName(query.name);
  };
  std::vector<KernelCandidate> candidates = indexed();
  bool changed = false;
  std::set<const BinaryFile*> checked;
  for (const KernelCandidate& candidate : candidates) {
    if (checked.insert(candidate.binary->file.get()).second) {
      changed |= ReindexIfChanged(*candidate.binary, warnings);
    }
  }
  if (changed) candidates = indexed();
  std::erase_if(candidates,
                [&](const KernelCandidate& c) { return query.vendor && c.binary->vendor != query.vendor; });
  return candidates;
}

// The file names under which an upload adds something.
std::vector<std::string> BinaryStore::State::NewNames(const std::vector<Binary>& binaries) {
  std::set<std::string> names;
  for (const Binary& binary : binaries) {
    for (const std::string& id : {binary.object.build_id, binary.claimed_id}) {
      if (!IsBuildId(id)) continue;
      Warnings of_older_files;
      const BinaryPtr known = Current(id, of_older_files);
      const bool has_code = binary.object.has_code;
      const std::string name = has_code ? id : id + std::string(kStrippedSuffix);
      std::error_code absent;
      const bool is_kept =
          known != nullptr && (options.folder.empty() || fs::exists(options.folder / id, absent) ||
                               fs::exists(options.folder / name, absent));
      const auto fullness = [&](const CodeObject& object) {
        return std::tuple(object.has_code, object.build_id == id, object.has_lines);
      };
      if (!is_kept || fullness(binary.object) > fullness(known->object)) names.insert(name);
    }
  }
  return {names.begin(), names.end()};
}

BinaryFile BinaryStore::State::Keep(std::string_view bytes, const std::vector<std::string>& names) {
  BinaryFile file{.name = "the upload " + names.front()};
  if (options.folder.empty()) {
    const std::lock_guard lock(mutex);
    if (bytes_in_memory + bytes.size() > options.load.limits.max_binary_bytes) {
      Fail(ErrorKind::kTooLarge,
           "uploads held in memory would pass the limit of {} bytes (--max-binary-bytes); keep them in a "
           "--data-dir",
           options.load.limits.max_binary_bytes);
    }
    file.bytes = bytes;
    return file;
  }
  std::error_code ignored;  // Writing reports a folder that could not be made.
  fs::create_directories(options.folder, ignored);
  file.path = fs::absolute(options.folder / names.front(), ignored);
  WriteFileAtomically(file.path, bytes);
  file.version = VersionOf(file.path).value_or(FileVersion());
  // A fat binary is stored once. Where links are not supported, listing the folder still finds its cubins.
  for (const std::string& name : std::span(names).subspan(1)) {
    fs::remove(options.folder / name, ignored);
    fs::create_hard_link(file.path, options.folder / name, ignored);
  }
  return file;
}

BinaryStore::BinaryStore(Vendors vendors, Options options)
    : state_(std::make_unique<State>(vendors, std::move(options))) {}

BinaryStore::~BinaryStore() = default;

void BinaryStore::AddPath(const fs::path& path, Warnings& warnings) {
  std::error_code error;
  const fs::file_status status = fs::status(path, error);
  if (error && path != "-") BadInput("cannot read {}: {}", path.string(), error.message());
  bool found = false;
  if (fs::is_directory(status)) {
    found = state_->AddFolder(path, warnings);
    const std::lock_guard lock(state_->mutex);
    state_->roots.push_back(path);
  } else if (fs::is_regular_file(status)) {
    found = state_->AddFile(path, IdInPath(fs::absolute(path, error)), warnings);
  } else {
    // A pipe can be read only once.
    const Limits& limits = state_->options.load.limits;
    BinaryFile file{.name = path.string(),
                    .bytes = std::string(FileBytes(path, limits.max_binary_bytes).view())};
    try {
      std::vector<Binary> binaries = IndexBytes(file.bytes, state_->vendors, limits, warnings);
      found = !binaries.empty();
      state_->Insert(std::move(binaries), std::move(file));
    } catch (const Error& damage) {
      return warnings.Add("{}: not used: {}", Printable(path.string()), damage.what());
    }
  }
  if (!found) warnings.Add("{} holds no GPU code", Printable(path.string()));
}

std::vector<CodeObject> BinaryStore::Add(std::string_view bytes, std::string_view build_id,
                                         Warnings& warnings) {
  const std::string id = Lower(build_id);
  if (!id.empty() && !IsBuildId(id)) {
    BadInput("the build ID \"{}\" is not 1 to 128 hexadecimal digits", Shortened(build_id, 40));
  }
  std::vector<Binary> binaries = IndexBytes(bytes, state_->vendors, state_->options.load.limits, warnings);
  if (binaries.empty()) BadInput("the upload holds no GPU code");

  if (Binary& only = binaries.front(); binaries.size() == 1 && !id.empty()) {
    Claim(only, id);
    if (only.id() != id)
      warnings.Add("the upload's own build ID is {}; it is kept under {} too", only.id(), id);
  } else if (!id.empty()) {
    warnings.Add("the build ID {} is ignored: the upload holds {} GPU binaries, each kept under its own", id,
                 binaries.size());
  }
  std::vector<CodeObject> objects;
  std::string hash;
  for (Binary& binary : binaries) {
    if (!IsBuildId(binary.id())) {
      if (!binary.object.has_code) BadInput("the upload is stripped of its code, so it needs its build_id");
      if (hash.empty()) hash = ContentHash(bytes);
      // Only a file name: a listing is matched by its kernels' names.
      if (binaries.size() == 1) binary.claimed_id = hash;
    }
    objects.push_back(binary.object);
    objects.back().build_id = binary.id().empty() ? hash : binary.id();
  }

  const std::lock_guard one_at_a_time(state_->upload_mutex);
  std::vector<std::string> names = state_->NewNames(binaries);
  if (binaries.size() > 1 && !hash.empty()) names.push_back(hash);
  if (!names.empty()) state_->Insert(std::move(binaries), state_->Keep(bytes, names));
  return objects;
}

KernelMatch BinaryStore::Find(const KernelQuery& query, Warnings& warnings) const {
  const std::string id = Lower(query.build_id);
  BinaryPtr binary = state_->Seek(id, warnings);
  std::vector<KernelCandidate> candidates;
  if (binary == nullptr) {
    candidates = state_->Named(query, warnings);
    // Listing the folder may have turned up the ID, inside a fat binary.
    if (!id.empty()) binary = state_->Current(id, warnings);
  }
  if (binary != nullptr) {
    candidates = KernelsNamed(binary, query.name);
    if (candidates.empty()) {
      warnings.Add("{} has the profile's build ID, but no kernel named {}", Printable(binary->file->name),
                   Shortened(Demangle(query.name), 80));
    }
  }
  if (candidates.empty()) return {};
  return ChooseKernel(query, std::move(candidates), state_->cache, warnings);
}

bool BinaryStore::empty() const {
  const std::lock_guard lock(state_->mutex);
  return state_->index.empty() && state_->options.folder.empty() && !state_->options.fetch;
}

std::vector<std::string> BinaryStore::MissingBuildIds() const {
  const std::lock_guard lock(state_->mutex);
  std::vector<std::string> ids;
  for (const std::string& id : state_->missing_order) {
    if (state_->index.WithId(id) == nullptr) ids.push_back(id);
  }
  return ids;
}

std::string BinaryStore::Fingerprint() const {
  const std::lock_guard lock(state_->mutex);
  return state_->index.Fingerprint();
}

}  // namespace gpusym
