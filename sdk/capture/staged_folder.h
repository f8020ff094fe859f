#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>

namespace msp {

// Gathers output in a hidden folder within `folder`, which is left as it was until commit(). Refuses one that
// holds anything, unless an earlier commit() of the same kind has marked it.
class StagedFolder {
 public:
  // `kind` is a word for the names of the marker and the hidden folder.
  StagedFolder(std::filesystem::path folder, std::string_view kind);
  ~StagedFolder();
  StagedFolder(const StagedFolder&) = delete;
  StagedFolder& operator=(const StagedFolder&) = delete;

  const std::filesystem::path& folder() const { return folder_; }
  const std::filesystem::path& staging() const { return staging_; }
  // Makes a folder within the hidden one, if it is not there. Thread-safe.
  std::filesystem::path make(const std::filesystem::path& part) const;

  // Marks the folder with a note for people, has the files moved into place, and removes the hidden folder.
  void commit(std::string_view note, const std::function<void()>& move) const;

 private:
  // Reports std::filesystem's failures as Status::io.
  void attempt(const std::function<void()>& work) const;

  std::filesystem::path folder_, staging_, marker_;
  bool is_new_ = false;
};

}  // namespace msp
