// Declares options without CLI11's heavy header, for the commands that have files of their own.
#pragma once

#include <functional>
#include <string>

namespace CLI {  // NOLINT(readability-identifier-naming)
class App;
class Option;
}  // namespace CLI

namespace rise::cli {

using Take = std::function<void(const std::string&)>;

CLI::Option* addText(CLI::App& app, const std::string& name, const std::string& placeholder, const std::string& help,
                     const Take& take);
/// An option that may be repeated.
CLI::Option* addTexts(CLI::App& app, const std::string& name, const std::string& placeholder, const std::string& help,
                      const Take& take);
/// All the words that are left.
CLI::Option* addWords(CLI::App& app, const std::string& name, const std::string& help, const Take& take);
void addFlag(CLI::App& app, const std::string& name, const std::string& help, bool& flag);
/// These refuse what is less than `least`.
void addInteger(CLI::App& app, const std::string& name, const std::string& help, int least,
                const std::function<void(int)>& take);
void addReal(CLI::App& app, const std::string& name, const std::string& help, double least,
             const std::function<void(double)>& take);

}  // namespace rise::cli
