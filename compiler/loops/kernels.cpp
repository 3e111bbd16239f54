// Each parallel loop outside all others becomes a kernel, and each run of other statements a kernel of one work-item.
// A value without effects is computed again in each kernel that needs it; any other passes through a buffer.
#include <fmt/core.h>

#include <algorithm>

#include "loops/passes.hpp"
#include "loops/walk.hpp"

namespace rise::loops {
namespace {

bool isParallelLoop(const Loop& loop) { return isParallel(loop.kind); }

bool needsHost(const Statement& statement) {
  return anyLoop(alone(statement), isParallelLoop) || contains<Swap>(alone(statement));
}

/// Whether the statement can be one kernel although it is no parallel loop itself: nothing in it passes data from one
/// parallel loop to another.
bool isOneKernel(const Statement& statement) {
  const auto* loop = statement.as<Loop>();
  if (loop != nullptr && isParallel(loop->kind)) return true;
  if (loop == nullptr || loop->iterations == Iterations::Dependent) return false;
  return std::ranges::all_of(loop->body, [](const Statement& inner) {
    return inner.as<Allocate>() == nullptr && (!needsHost(inner) || isOneKernel(inner));
  });
}

class Splitter {
 public:
  explicit Splitter(Plan& plan) : plan_(plan), hostIndices_(plan.sizes.begin(), plan.sizes.end()) {}

  void run() {
    plan_.host = split(std::move(plan_.host), plan_.facts);
    writeResultsInPlace();
    for (const auto& [symbol, buffer] : buffers_) {
      if (buffer.users.size() == 1 && buffer.isPrivate) {
        Block& body = plan_.kernels[buffer.users[0]].body;
        body.insert(body.begin(), Allocate{buffer.buffer});
      } else {
        plan_.temporaries.push_back(buffer.buffer);
        plan_.temporaries.back().space = AddressSpace::Global;
      }
    }
  }

 private:
  struct Definition {
    Statement statement;
    std::size_t guards;
  };
  struct HostBuffer {
    Buffer buffer;
    int depth;
    std::vector<std::size_t> users;
    bool isPrivate;
  };

  Block split(Block block, const Facts& facts) {
    std::map<Symbol, std::size_t> lastWrites;
    for (std::size_t position = 0; position < block.size(); ++position) {
      if (block[position].as<Swap>() != nullptr) continue;
      for (const Symbol& buffer : writtenBuffers(alone(block[position]))) lastWrites[buffer] = position;
    }
    Block host;
    Block serial;
    const auto flush = [&] {
      // A check runs even if no kernel needs its index, so it counts as an effect here.
      removeDeadCode(serial);
      if (!serial.empty()) host.emplace_back(launch(std::exchange(serial, {}), facts));
    };
    for (std::size_t position = 0; position < block.size(); ++position) {
      Statement& statement = block[position];
      const auto hasEffect = [&](const Statement& inner) {
        const auto* load = inner.as<Load>();
        const auto written = load != nullptr ? lastWrites.find(load->address.buffer) : lastWrites.end();
        return (written != lastWrites.end() && written->second > position) || inner.as<Store>() != nullptr ||
               inner.as<Loop>() != nullptr || inner.as<AtomicUpdate>() != nullptr;
      };
      if (const auto* allocate = statement.as<Allocate>()) {
        declare(allocate->buffer);
      } else if (needsHost(statement)) {
        flush();
        addToHost(std::move(statement), host, facts);
      } else if (anyStatement(alone(statement), hasEffect)) {
        std::vector<Variable> results;
        if (const auto* load = statement.as<Load>()) results = {load->result};
        if (const auto* branch = statement.as<Branch>()) {
          for (const Merge& merge : branch->merges) results.push_back(merge.result);
        }
        serial.push_back(std::move(statement));
        for (const Variable& result : results) serial.emplace_back(Store{spill(result), result});
      } else {
        serial.push_back(statement);
        define(std::move(statement));
      }
    }
    flush();
    return host;
  }

  /// A scalar result is the one element of an array that a kernel made. Where the last kernel only copies such
  /// elements to the outputs, the outputs take the place of those arrays.
  void writeResultsInPlace() {
    if (plan_.host.empty() || plan_.host.back().as<Launch>() == nullptr) return;
    std::map<Symbol, Symbol> loaded;
    std::map<Symbol, Symbol> outputs;
    const auto swaps = [](const Statement& statement) { return statement.as<Swap>() != nullptr; };
    const auto onlyCopies = [&](const Statement& statement) {
      if (const auto* load = statement.as<Load>()) {
        const auto source = buffers_.find(load->address.buffer);
        loaded.emplace(load->result.symbol, load->address.buffer);
        return source != buffers_.end() && source->second.buffer.length == 1;
      }
      const auto* store = statement.as<Store>();
      const auto* value = store != nullptr ? std::get_if<Variable>(&store->value) : nullptr;
      if (value == nullptr || !loaded.contains(value->symbol)) return false;
      const auto output = std::ranges::find(plan_.outputs, store->address.buffer, &Buffer::symbol);
      return output != plan_.outputs.end() && output->length == 1 &&
             outputs.emplace(loaded.at(value->symbol), output->symbol).second;
    };
    if (anyStatement(plan_.host, swaps) || !std::ranges::all_of(plan_.kernels.back().body, onlyCopies)) return;
    plan_.host.pop_back();
    plan_.kernels.pop_back();
    for (Kernel& kernel : plan_.kernels) {
      forEachAddress(kernel.body, [&](Address& address) {
        if (const auto output = outputs.find(address.buffer); output != outputs.end()) address.buffer = output->second;
      });
    }
    for (const auto& [temporary, output] : outputs) buffers_.erase(temporary);
  }

  void declare(const Buffer& buffer) {
    buffers_.emplace(buffer.symbol, HostBuffer{buffer, depth_, {}, buffer.space == AddressSpace::Private});
  }

  void define(Statement statement) {
    forEachDefinition(statement, [&](const Symbol& symbol) { positions_[symbol] = definitions_.size(); });
    definitions_.push_back({std::move(statement), guards_.size()});
  }

  /// The place from which later kernels read this value.
  Address spill(const Variable& variable) {
    const Buffer buffer{Symbol::fresh(variable.symbol.name()), variable.type, 1};
    declare(buffer);
    define(Load{variable, {buffer.symbol, 0}});
    return {buffer.symbol, 0};
  }

  void addToHost(Statement statement, Block& host, const Facts& facts) {
    if (isOneKernel(statement)) {
      host.emplace_back(launch({std::move(statement)}, facts));
      return;
    }
    if (const auto* loop = statement.as<Loop>()) hostIndices_.insert(loop->index);
    if (const auto* swap = statement.as<Swap>()) {
      for (const Symbol& buffer : {swap->first, swap->second}) buffers_.at(buffer).isPrivate = false;
    }
    if (auto* branch = statement.as<Branch>()) {
      for (const Merge& merge : std::exchange(branch->merges, {})) {
        const Address address = spill(merge.result);
        branch->whenTrue.emplace_back(Store{address, merge.whenTrue});
        branch->whenFalse.emplace_back(Store{address, merge.whenFalse});
      }
      const std::set<Symbol> used = freeSymbols(alone(Branch{branch->condition}));
      if (!std::ranges::includes(hostIndices_, used)) return addGuarded(statement, host, facts);
      branch->condition = *conditionOf(branch->condition);
    }
    ++depth_;
    for (Block* block : blocksOf(statement)) {
      const Facts inside = factsInside(statement, *block, facts);
      *block = split(std::move(*block), inside);
    }
    --depth_;
    host.push_back(std::move(statement));
  }

  /// The host cannot see the condition, so it launches the kernels of both sides, and each of them tests it.
  void addGuarded(Statement& statement, Block& host, const Facts& facts) {
    auto& branch = *statement.as<Branch>();
    for (Block Branch::* side : {&Branch::whenTrue, &Branch::whenFalse}) {
      guards_.emplace_back(branch.condition, side);
      append(host, split(std::move(branch.*side), facts));
      guards_.pop_back();
    }
  }

  /// Puts before the body the definitions that it needs, of those under at least so many guards.
  void addDefinitions(Block& body, std::size_t guards) {
    std::set<std::size_t> needed;
    const std::set<Symbol> free = freeSymbols(body);
    std::vector<Symbol> waiting(free.begin(), free.end());
    while (!waiting.empty()) {
      const auto found = positions_.find(waiting.back());
      waiting.pop_back();
      if (found == positions_.end() || definitions_[found->second].guards < guards) continue;
      if (!needed.insert(found->second).second) continue;
      for (const Symbol& symbol : freeSymbols(alone(definitions_[found->second].statement))) waiting.push_back(symbol);
    }
    Block whole;
    for (const std::size_t position : needed) whole.push_back(definitions_[position].statement);
    append(whole, std::move(body));
    body = std::move(whole);
  }

  Launch launch(Block body, const Facts& facts) {
    for (std::size_t guards = guards_.size(); guards > 0; --guards) {
      addDefinitions(body, guards);
      Branch guard{guards_[guards - 1].first};
      guard.*guards_[guards - 1].second = std::move(body);
      body = {std::move(guard)};
    }
    addDefinitions(body, 0);
    const std::size_t number = plan_.kernels.size();
    const bool isSerial = !anyLoop(body, isParallelLoop);
    for (const Symbol& symbol : freeSymbols(body)) {
      const auto buffer = buffers_.find(symbol);
      if (buffer == buffers_.end()) continue;
      buffer->second.users.push_back(number);
      buffer->second.isPrivate = buffer->second.isPrivate && isSerial && buffer->second.depth == depth_;
    }
    // No name starts with another: Oclgrind would charge that kernel with the local memory of both.
    plan_.kernels.push_back(
        {.name = fmt::format("rise_{}_{}", number, plan_.name), .facts = facts, .body = std::move(body)});
    return {number};
  }

  Plan& plan_;
  std::set<Symbol> hostIndices_;
  std::vector<Definition> definitions_;
  std::map<Symbol, std::size_t> positions_;
  std::map<Symbol, HostBuffer> buffers_;
  std::vector<std::pair<Operand, Block Branch::*>> guards_;
  int depth_ = 0;
};

}  // namespace

void splitKernels(Plan& plan) { Splitter(plan).run(); }

}  // namespace rise::loops
