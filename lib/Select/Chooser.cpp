//===- Chooser.cpp - Offers schedules, each under a condition -------------===//

#include "Select/Chooser.h"

using namespace mlir;
using namespace tile;

constexpr int64_t kHeavyWork = 320;

ScheduleAttr Draft::get(MLIRContext *context) const {
  return ScheduleAttr::get(
      context, mapping, reader, strided, step, threads, lanes, vector, unroll,
      repeats, streams, peels, chunked, searches, direct, stops, drafts, online,
      waits, alone, stash, stashWork, cluster, staged, capacity, edgeLoads,
      mergeLoads, loadAhead, storeAhead, maxLength, indexBits, pieces,
      pieceBytes, Formulas::print(strip), Formulas::print(strips),
      Formulas::print(folds), Formulas::print(maxFolds), Formulas::print(parts),
      Formulas::print(when), Formulas::print(why));
}

Chooser::Chooser(const Problem &problem, Choices &choices)
    : problem(problem), choices(choices), forced(choices.forced),
      e(problem.plan->getEmitter()), target(problem.getTarget()),
      inner(problem), elementBytes(problem.getElementBytes()),
      work(countWork(problem.fusedOps.getArrayRef(), target)),
      isHeavy(work >= kHeavyWork),
      isBulky(problem.anyReduction(std::mem_fn(&Reduction::isBulky))),
      mayStop(problem.canStop() &&
              problem.stages[0].reductions[0].resultType.isInteger(1)),
      needsDraft(problem.anyReduction([&](Reduction r) {
        r.isDraft = true;
        return r.kind != Kind::Sum && Combiner::get(r, target, 64)->isDraft();
      })),
      mayGoOnline(Problem(problem).goOnline()), always(e.boolean(true)),
      lines(Formulas::quote("lines", problem.numLines)),
      length(Formulas::quote("length", problem.length)),
      run(Formulas::quote("run", inner.length)),
      multiprocessors(Formulas::quote(
          "multiprocessors", problem.plan->query(Query::Multiprocessors))) {}

std::unique_ptr<Geometry> Chooser::measure(const Draft &draft) const {
  return llvm::expectedToOptional(
             Geometry::get(problem, draft.get(e.getContext())))
      .value_or(nullptr);
}

bool Chooser::add(const Draft &draft, const Geometry &g) {
  Val guard = draft.when ? g.applies & draft.when : g.applies;
  if (choices.isComplete || guard.is(0))
    return false;
  choices.list.push_back(draft.get(e.getContext()));
  choices.isComplete = guard.is(1);
  return true;
}

int64_t Chooser::countThreads(int64_t copies) const {
  int64_t threads =
      std::min<int64_t>(target.getTuning().getWorkgroupSize(),
                        llvm::bit_floor(target.getMaxWorkgroupSize()));
  while (threads > kColumnThreads &&
         copies * problem.getExchangeBytes(threads) >
             target.getWorkgroupMemory())
    threads /= 2;
  return threads;
}
