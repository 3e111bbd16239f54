#include "rewrite/finish/finish.hpp"

#include "rewrite/finish/steps.hpp"
#include "rewrite/normal_form.hpp"

namespace rise {

Program finish(const Program& program, const Target& target) {
  const Facts facts = program.facts();
  Program result = program;
  Term& body = result.body;
  body = normalise(body);
  body = normalise(plain::hoistInvariants(body, facts));
  body = normalise(plain::flattenBranches(body));
  body = normalise(plain::sequenceFolds(body, facts, target.floatMode));
  body = normalise(plain::placeStores(body, facts, target));
  return result;
}

}  // namespace rise
