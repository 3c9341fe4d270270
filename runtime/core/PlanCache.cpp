//===- PlanCache.cpp - The plans of the last few launches -----------------===//

#include "PlanCache.h"

#include <algorithm>

namespace tile::runtime::detail {

static constexpr size_t kMaxPlans = 16;

static bool planAlike(const ArgumentInfo &a, const ArgumentInfo &b) {
  if (a.index() != b.index())
    return false;
  if (const auto *scalar = std::get_if<Scalar>(&a))
    return scalar->bits == std::get<Scalar>(b).bits;
  const View &left = std::get<View>(a), &right = std::get<View>(b);
  return left.bufferBytes == right.bufferBytes && left.layout == right.layout;
}

std::shared_ptr<const Planned>
PlanCache::find(const Entry &entry, std::span<const ArgumentInfo> arguments,
                std::optional<Grid> grid) {
  std::scoped_lock lock(mutex);
  for (const std::shared_ptr<const Planned> &known : kept)
    if (known->entry == &entry && grid.value_or(known->grid) == known->grid &&
        arguments.size() <= known->arguments.size() &&
        std::equal(arguments.begin(), arguments.end(), known->arguments.begin(),
                   planAlike))
      return known;
  return nullptr;
}

void PlanCache::add(std::shared_ptr<const Planned> planned) {
  std::scoped_lock lock(mutex);
  if (kept.size() == kMaxPlans)
    kept.pop_back();
  kept.push_front(std::move(planned));
}

} // namespace tile::runtime::detail
