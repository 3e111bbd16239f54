#include "types/module.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <fstream>
#include <sstream>

#include "syntax/parser.hpp"
#include "types/inference.hpp"
#include "types/instances.hpp"

namespace rise {

struct Module::Contents {
  std::shared_ptr<const Source> source;
  std::vector<ast::Declaration> declarations;
  std::vector<std::shared_ptr<const Contents>> imports;
  /// The definitions, rules, strategies and sketches that imports have brought, hidden or not.
  std::set<const void*> imported;
  /// The prelude's too.
  Definitions visible;
  std::vector<std::shared_ptr<const checked::Definition>> own;
  std::vector<const ast::Declaration*> rewrites;
  std::map<const ast::Declaration*, std::shared_ptr<const CheckedRule>> rules;
  /// The definitions and sketches in scope, each with the file that declares it.
  std::map<std::pair<ast::DeclarationKind, std::string>, std::pair<const ast::Declaration*, const Contents*>> sources;
};

namespace {

namespace fs = std::filesystem;
using Contents = Module::Contents;
using ContentsPointer = std::shared_ptr<const Contents>;
using ast::DeclarationKind;
using checked::Origin;

/// Gives the file that an `import` names, or null to pass over it.
using Importer = std::function<ContentsPointer(const ast::Declaration&)>;

void addRewrite(Contents& module, const ast::Declaration* declaration) {
  std::erase_if(module.rewrites, [&](const ast::Declaration* hidden) { return hidden->name == declaration->name; });
  module.rewrites.push_back(declaration);
}

void addImport(Contents& module, const ContentsPointer& import) {
  module.imports.push_back(import);
  // What comes a second time, as the prelude does with every import, must not hide what has replaced it since.
  const auto isOwn = [&](const Span& span) { return span.source == module.source; };
  for (const auto& [name, definition] : import->visible) {
    auto& current = module.visible[name];
    if (module.imported.insert(definition.get()).second && !(current && isOwn(current->span))) current = definition;
  }
  for (const ast::Declaration* declaration : import->rewrites) {
    const auto hides = [&](const ast::Declaration* it) { return it->name == declaration->name && isOwn(it->span); };
    if (module.imported.insert(declaration).second && std::ranges::none_of(module.rewrites, hides)) {
      addRewrite(module, declaration);
    }
  }
  for (const auto& [key, source] : import->sources) {
    auto& current = module.sources[key];
    if (module.imported.insert(source.first).second && current.second != &module) current = source;
  }
  module.imported.insert(import->imported.begin(), import->imported.end());
  module.rules.insert(import->rules.begin(), import->rules.end());
}

void refuseDuplicates(std::span<const ast::Declaration> declarations) {
  std::map<std::pair<DeclarationKind, std::string>, Span> seen;
  for (const ast::Declaration& declaration : declarations) {
    if (declaration.kind == DeclarationKind::Import) continue;
    const auto nameSpace = declaration.kind == DeclarationKind::Strategy ? DeclarationKind::Rule : declaration.kind;
    const auto [first, isNew] = seen.try_emplace({nameSpace, declaration.name}, declaration.span);
    if (isNew) continue;
    userError(declaration.span, fmt::format("'{}' is declared twice", declaration.name),
              {"the first is at " + toString(first->second)});
  }
}

ContentsPointer checkSource(Source source, Origin origin, std::span<const ContentsPointer> base,
                            const Importer& import) {
  const auto module = std::make_shared<Contents>();
  module->source = std::make_shared<const Source>(std::move(source));
  module->declarations = parseFile(module->source);
  refuseDuplicates(module->declarations);
  for (const ContentsPointer& each : base) addImport(*module, each);

  const Surroundings surroundings{module->visible, module->declarations, origin};
  for (const ast::Declaration& declaration : module->declarations) {
    Inference inference(declaration, surroundings);
    switch (declaration.kind) {
      case DeclarationKind::Import:
        if (const ContentsPointer imported = import(declaration)) addImport(*module, imported);
        break;
      case DeclarationKind::Definition:
        module->own.push_back(std::make_shared<const checked::Definition>(inference.definition()));
        module->visible[declaration.name] = module->own.back();
        [[fallthrough]];
      case DeclarationKind::Sketch:
        module->sources[{declaration.kind, declaration.name}] = {&declaration, module.get()};
        break;
      case DeclarationKind::Rule:
        module->rules.emplace(&declaration, std::make_shared<const CheckedRule>(inference.rule()));
        [[fallthrough]];
      case DeclarationKind::Strategy: addRewrite(*module, &declaration);
    }
  }
  return module;
}

ContentsPointer ignoreImport(const ast::Declaration& /*import*/) { return nullptr; }

const ContentsPointer& prelude() {
  constexpr std::string_view text =
#include "embedded/prelude.rise.inc"
      ;
  static const ContentsPointer contents =
      checkSource({"prelude.rise", std::string(text)}, Origin::Library, {}, ignoreImport);
  return contents;
}

Source readSource(const fs::path& path, const Span& span) {
  std::error_code ignored;
  if (fs::is_directory(path, ignored)) userError(span, fmt::format("cannot read '{}': it is a folder", path.string()));
  if (fs::is_character_file(path, ignored))
    userError(span, fmt::format("cannot read '{}': it is a device", path.string()));
  const std::ifstream file(path, std::ios::binary);
  if (!file)
    userError(span, fmt::format("cannot read '{}': {}", path.string(), std::generic_category().message(errno)));
  std::ostringstream text;
  text << file.rdbuf();
  return {path.string(), std::move(text).str()};
}

/// Checks each file once, however many others import it.
class Loader {
 public:
  explicit Loader(std::span<const Source> given = {}) : given_(given) {}

  ContentsPointer load(Source source) {
    const fs::path path = source.name;
    const fs::path identity = identityOf(path);
    files_[identity] = nullptr;
    chain_.push_back(source.name);
    const auto import = [&](const ast::Declaration& line) {
      return loadImport(path.parent_path() / line.name, line.span);
    };
    ContentsPointer contents = checkSource(std::move(source), Origin::User, {&prelude(), 1}, import);
    chain_.pop_back();
    return files_[identity] = contents;
  }

 private:
  static fs::path identityOf(const fs::path& path) {
    std::error_code error;
    const fs::path canonical = fs::weakly_canonical(path, error);
    return error ? path : canonical;
  }

  ContentsPointer loadImport(const fs::path& path, const Span& span) {
    const auto known = files_.find(identityOf(path));
    if (known == files_.end()) {
      const auto given = std::ranges::find(given_, path.string(), &Source::name);
      return load(given != given_.end() ? *given : readSource(path, span));
    }
    if (known->second) return known->second;
    std::string cycle;
    for (const std::string& name : chain_) cycle += name + " -> ";
    userError(span, "these files import each other: " + cycle + path.string());
  }

  std::span<const Source> given_;
  /// Null while a file is being checked.
  std::map<fs::path, ContentsPointer> files_;
  std::vector<std::string> chain_;
};

}  // namespace

Module Module::load(const fs::path& path) { return fromSource(readSource(path, {})); }

Module Module::fromSource(Source source) { return Module(Loader().load(std::move(source))); }

Module Module::fromSources(std::span<const Source> sources) { return Module(Loader(sources).load(sources.front())); }

std::vector<Source> Module::sources() const {
  std::vector<Source> sources;
  std::set<const Contents*> seen = {prelude().get()};
  const std::function<void(const Contents&)> collect = [&](const Contents& module) {
    if (!seen.insert(&module).second) return;
    sources.push_back(*module.source);
    for (const ContentsPointer& import : module.imports) collect(*import);
  };
  collect(*contents_);
  return sources;
}

Module Module::library(Source source, std::span<const Module> imports) {
  std::vector base = {prelude()};
  for (const Module& import : imports) base.push_back(import.contents_);
  return Module(checkSource(std::move(source), Origin::Library, base, ignoreImport));
}

Program Module::entry(const std::string& name) const {
  const auto found = contents_->visible.find(name);
  if (found != contents_->visible.end() && found->second->span.source != prelude()->source) {
    return entryOf(*found->second);
  }
  std::string others;
  for (const auto& definition : contents_->own) others += (others.empty() ? "" : ", ") + definition->name;
  userError({contents_->source}, fmt::format("there is no definition '{}' to serve as the entry", name),
            {others.empty() ? fmt::format("write 'def {}(...) = ...'", name)
                            : fmt::format("the file defines {}; '--entry' chooses one", others)});
}

std::vector<DefinitionSummary> Module::check() const {
  for (const ast::Declaration& declaration : contents_->declarations) {
    if (declaration.kind == DeclarationKind::Rule) rule(declaration);
    if (declaration.kind == DeclarationKind::Definition && declaration.name == "main") entry(declaration.name);
  }
  return summariesOf(contents_->own);
}

bool Module::defines(const std::string& name) const { return contents_->visible.contains(name); }

Expansion Module::call(const std::string& name, const std::vector<Term>& arguments, const Span& span) const {
  if (!defines(name)) compilerFault(fmt::format("{} does not define '{}'", contents_->source->name, name));
  return expandCall(*contents_->visible.at(name), arguments, span);
}

const std::vector<const ast::Declaration*>& Module::rewrites() const { return contents_->rewrites; }

std::optional<std::pair<const ast::Declaration*, Module>> Module::sourceOf(DeclarationKind kind,
                                                                           const std::string& name) const {
  const auto found = contents_->sources.find({kind, name});
  if (found == contents_->sources.end()) return std::nullopt;
  const auto [declaration, home] = found->second;
  return std::pair(declaration, Module(ContentsPointer(contents_, home)));
}

TypedRule Module::rule(const ast::Declaration& declaration) const {
  return expandRule(contents_->rules.at(&declaration), declaration);
}

}  // namespace rise
