// The programs form a tree that grows by one move at a time. The faster a program, the likelier it is to be moved on
// from; but any may be, since a good schedule often lies behind a slow one.
#include "executor/search/explore.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/log.hpp"
#include "core/random.hpp"
#include "core/support.hpp"
#include "executor/search/constraints.hpp"
#include "executor/wording.hpp"

namespace rise {
namespace {

constexpr std::size_t mostInstances = 64;
constexpr std::size_t drawsOfInstances = 5000;

/// One move with each of its values. Each is as likely to be drawn as any other, however many values it has.
using Family = std::vector<std::string>;

std::string grouped(const std::string& strategy) {
  return strategy.find_first_of(";<@") == std::string::npos ? strategy : "(" + strategy + ")";
}

/// `;` binds loosest, so its sides need no brackets.
std::string inTurn(const std::string& first, const std::string& second) {
  return first == "id" ? second : first + " ; " + second;
}

std::vector<std::string> movesOf(const Module& module) {
  std::vector<std::string> moves;
  for (const ast::Declaration* each : module.rewrites()) {
    if (each->parameters.empty() || !openParameters(module, each->name, {}).empty()) moves.push_back(each->name);
  }
  if (moves.empty()) {
    userError({}, "there is no rule or strategy to explore",
              {"declare some in the file, or name some of the library's, as in --rule mapFusion"});
  }
  return moves;
}

struct Node {
  /// From the source to here.
  std::string strategy;
  std::size_t depth = 0;
  /// Of a program that could not be timed, its parent's.
  double microseconds = INFINITY;
  /// The moves whose matches have not been looked for, and the moves at matches that have not been tried.
  std::vector<Family> moves;
  std::vector<Family> steps;
};

class Explorer {
 public:
  Explorer(const Job& job, const Arguments& arguments, const Exploration& exploration, const SearchSettings& settings)
      : job_(job),
        exploration_(exploration),
        source_(specialise(job.entry(), job.knownSizes(arguments.sizes))),
        random_(settings.seed) {
    ParameterRanges given = settings.ranges;
    given.merge(rangesOf(job.options().parameters));
    const std::vector<std::string> moves = exploration.moves.empty() ? movesOf(job.module()) : exploration.moves;
    ParameterRanges all;
    for (const std::string& move : moves) all.merge(openParameters(job.module(), move, given));
    checkParameters(job.module(), joined(moves, " ; "), given, {});
    const Constraints constraints(settings.constraints, mapped(all, [](const auto& each) { return each.first; }),
                                  arguments.sizes, job.target());
    for (const std::string& move : moves) {
      if (Family family = instancesOf(move, all, constraints); !family.empty()) moves_.push_back(std::move(family));
    }
    if (moves_.empty()) userError({}, "found no values that meet the constraints");
    if (exploration.then) checkStrategy(job.module(), *exploration.then, &job.entry());
    applyStrategy(job.module(), source_, start(), job.target());
  }

  void run(Search& search) {
    visit({start()}, search);
    while (search.mayGoOn() && !nodes_.empty()) {
      std::ranges::sort(nodes_, {}, &Node::microseconds);
      // The least of three draws favours the front.
      const std::size_t count = nodes_.size();
      const std::size_t rank = std::min({random_.below(count), random_.below(count), random_.below(count)});
      Node& node = nodes_[rank];
      if (node.moves.empty() && node.steps.empty()) {
        nodes_.erase(nodes_.begin() + static_cast<std::ptrdiff_t>(rank));
      } else if (random_.below(node.moves.size() + node.steps.size()) < node.moves.size()) {
        if (Family steps = stepsOf(node, take(node.moves)); !steps.empty()) node.steps.push_back(std::move(steps));
      } else {
        visit({inTurn(node.strategy, take(node.steps)), node.depth + 1, node.microseconds}, search);
      }
    }
  }

 private:
  std::string start() const { return job_.options().strategy.value_or("id"); }

  /// A move meets the constraints if some values of the other moves' parameters let it.
  Family instancesOf(const std::string& move, const ParameterRanges& ranges, const Constraints& constraints) {
    std::set<std::string> instances;
    std::set<ParameterValues> drawn;
    for (std::size_t draw = 0; draw < drawsOfInstances && instances.size() < mostInstances; ++draw) {
      ParameterValues values;
      for (const auto& [name, range] : ranges) values[name] = random_.pick(range);
      if (drawn.insert(values).second && constraints.holdFor(values)) {
        instances.insert(withValues(job_.module(), move, values));
      }
    }
    if (!instances.empty()) checkStrategy(job_.module(), *instances.begin(), &job_.entry());
    return {instances.begin(), instances.end()};
  }

  std::string take(std::vector<Family>& families) {
    std::swap(families[random_.below(families.size())], families.back());
    Family& family = families.back();
    std::swap(family[random_.below(family.size())], family.back());
    std::string taken = std::move(family.back());
    family.pop_back();
    if (family.empty()) families.pop_back();
    return taken;
  }

  /// The move at each match that leads to a program not yet seen at this depth or less.
  Family stepsOf(const Node& node, const std::string& move) {
    Family steps;
    try {
      const std::vector<Site> sites = matchesOf(job_.module(), source_, node.strategy, move, job_.target());
      for (std::size_t index = 0; index < sites.size(); ++index) {
        const Site& site = sites[index];
        const auto [seen, isNew] = depths_.try_emplace(site.body.hash(), node.depth);
        if (site.after == site.before || (!isNew && seen->second <= node.depth)) continue;
        seen->second = node.depth;
        steps.push_back(site.isAtTop ? move : fmt::format("{} @ match({})", grouped(move), index + 1));
      }
    } catch (const Diagnostic& error) {
      log(LogLevel::Info, "{} after {}: {}", move, node.strategy, error.message);
    }
    return steps;
  }

  void visit(Node node, Search& search) {
    const Trial trial =
        search.attempt({exploration_.then ? inTurn(node.strategy, *exploration_.then) : node.strategy, {}});
    if (trial.verdict == Verdict::Wrong || node.depth == exploration_.depth) return;
    if (trial.verdict == Verdict::Timed) node.microseconds = trial.microseconds;
    node.moves = moves_;
    nodes_.push_back(std::move(node));
  }

  const Job& job_;
  const Exploration& exploration_;
  Program source_;
  Random random_;
  std::vector<Family> moves_;
  /// Those that may have moves left.
  std::vector<Node> nodes_;
  /// By a term's hash, the least depth from which a move has led to it.
  std::map<std::size_t, std::size_t> depths_;
};

}  // namespace

SearchResult explore(const Job& job, const Arguments& arguments, const Exploration& exploration,
                     const SearchSettings& settings) {
  Explorer explorer(job, arguments, exploration, settings);
  Search search(
      job, arguments, settings, {"auto", {}},
      fmt::format("explore {} {} {} {} {}", job.options().strategy.value_or(""), fmt::join(exploration.moves, ";"),
                  exploration.depth, exploration.then.value_or(""), toString(job.options().parameters)));
  explorer.run(search);
  SearchResult result = search.finish();
  search.forgetJournal();
  return result;
}

}  // namespace rise
