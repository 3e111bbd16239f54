#include "rewrite/finish/finish.hpp"

#include "rewrite/finish/steps.hpp"
#include "rewrite/normal_form.hpp"

namespace rise {

Program finish(const Program& program, const Target& target) {
  const Facts facts = program.facts();
  Program result = program;
  Term& body = result.body;
  body = normalise(body);
  const auto update = [&](const Term& next) {
    if (next.identity() != body.identity()) body = normalise(next);
  };
  update(plain::hoistInvariants(body, facts));
  update(plain::flattenBranches(body));
  update(plain::sequenceFolds(body, facts, target.floatMode));
  update(plain::placeStores(body, facts, target));
  return result;
}

}  // namespace rise
