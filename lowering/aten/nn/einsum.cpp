// Einstein summation, and the products that are cases of it.
//
// Each axis of each operand has a label. Operands are multiplied two at a time, as batches of matrices, and a label is
// summed away as soon as nothing later needs it. That leaves only operations that every runtime does well.
#include <algorithm>
#include <cctype>

#include "lowering/aten/prelude.h"
#include "lowering/ir/build/layers.h"

namespace torchport {
namespace {

// A label is a letter. The axes under an ellipsis are ..., -2, -1, so they line up from the right.
using Labels = Ints;

bool has(const Labels& labels, int64_t label) { return std::ranges::count(labels, label) > 0; }
Labels operator+(Labels a, const Labels& b) {
  a.insert(a.end(), b.begin(), b.end());
  return a;
}
Labels operator-(Labels a, const Labels& b) {
  std::erase_if(a, [&](int64_t label) { return has(b, label); });
  return a;
}
Labels operator&(const Labels& a, const Labels& b) { return a - (a - b); }

struct Term {
  Tensor x;
  Labels labels;

  Ints axes(const Labels& some) const {
    Ints found;
    for (const int64_t label : some) found.push_back(std::ranges::find(labels, label) - labels.begin());
    return found;
  }
  Shape sizes(const Labels& some) const {
    Shape found;
    for (const int64_t axis : axes(some)) found.push_back(x.size(axis));
    return found;
  }
  Tensor arranged(const Labels& order) const { return permute(x, axes(order)); }
  Term summed_to(const Labels& kept) const { return {reduce_sum(x, axes(labels - kept)), labels & kept}; }
};

// A label that an operand repeats picks a diagonal.
Term without_repeats(Term term) {
  for (int64_t last = term.x.rank() - 1; last > 0; --last) {
    const int64_t first = term.axes({term.labels[last]})[0];
    if (first == last) continue;
    const Size size = unify(term.x.size(first), term.x.size(last));
    term.x = take(flatten(move_axis(term.x, last, first + 1), first, first + 1), first, iota(size) * (size + 1));
    term.labels.erase(term.labels.begin() + last);
  }
  return term;
}

Term contract(Term a, Term b, const Labels& needed) {
  a = a.summed_to(needed + b.labels);
  b = b.summed_to(needed + a.labels);
  const Labels batch = a.labels & b.labels & needed;
  const Labels summed = a.labels - needed;
  const Shape depth = broadcast(a.sizes(summed), b.sizes(summed));
  const auto as_matrices = [&](const Term& term, const Labels& own) {
    const Tensor x = broadcast_to(term.arranged(batch + own + summed), joined(term.sizes(batch + own), depth));
    return reshape(x, joined(term.sizes(batch), {product(term.sizes(own)), product(depth)}));
  };
  const Labels rows = a.labels - b.labels;
  const Labels columns = b.labels - a.labels;
  const Tensor left = as_matrices(a, rows);
  const Tensor right = transpose(as_matrices(b, columns));
  const Tensor y = summed.empty() ? left * right : matmul(left, right);
  return {reshape(y, joined(part_of(y.shape(), 0, -2), joined(a.sizes(rows), b.sizes(columns)))),
          batch + rows + columns};
}

// `path` names the pair to multiply at each step, whose product goes to the end. Without it, they go in order.
Tensor einsum(std::vector<Term> terms, const Labels& result, const Ints& path = {}) {
  for (Term& term : terms) term = without_repeats(term);
  const auto pop = [&](int64_t place) {
    const auto found = terms.begin() + wrap_axis(place, std::ssize(terms));
    const Term term = *found;
    terms.erase(found);
    return term;
  };
  for (size_t step = 0; terms.size() > 1; step += 2) {
    const bool is_guided = step + 1 < path.size();
    const Term b = pop(is_guided ? std::max(path[step], path[step + 1]) : 1);
    const Term a = pop(is_guided ? std::min(path[step], path[step + 1]) : 0);
    Labels needed = result;
    for (const Term& later : terms) needed = needed + later.labels;
    terms.insert(is_guided ? terms.end() : terms.begin(), contract(a, b, needed));
  }
  return terms[0].summed_to(result).arranged(result);
}

// The labels in `text`, where an ellipsis stands for `hidden` axes.
Labels parse_labels(std::string_view text, int64_t hidden) {
  if (const size_t dots = text.find("..."); dots != std::string_view::npos && hidden >= 0)
    return parse_labels(text.substr(0, dots), -1) + last_axes(hidden) + parse_labels(text.substr(dots + 3), -1);
  require(std::ranges::all_of(text, [](uint8_t c) { return std::isalpha(c); }), "`{}` is not a run of letters", text);
  return {text.begin(), text.end()};
}

Tensor einsum_of_text(std::string equation, const Tensors& tensors, const optional<Ints>& path) {
  require(!tensors.empty(), "there is nothing to sum");
  std::erase(equation, ' ');
  const size_t arrow = equation.find("->");
  std::string inputs = equation.substr(0, arrow) + ',';
  require(std::ranges::count(inputs, ',') == std::ssize(tensors), "`{}` is not for {} tensors", equation,
          tensors.size());
  std::vector<Term> terms;
  Labels all;
  for (const Tensor& x : promoted(tensors)) {
    const std::string text = inputs.substr(0, inputs.find(','));
    inputs.erase(0, text.size() + 1);
    terms.push_back({x, parse_labels(text, x.rank() + 3 - std::ssize(text))});
    require(std::ssize(terms.back().labels) == x.rank(), "`{}` does not describe {}", text, x.type());
    all = all + terms.back().labels;
  }
  std::ranges::sort(all);
  const int64_t hidden = all.empty() ? 0 : std::max<int64_t>(-all.front(), 0);
  // Unless it is given, the result has the hidden axes, and then the letters that occur once, in order.
  Labels result = last_axes(hidden);
  for (const int64_t label : all)
    if (label > 0 && std::ranges::count(all, label) == 1) result.push_back(label);
  if (arrow != std::string::npos) result = parse_labels(equation.substr(arrow + 2), hidden);
  require((result - all).empty(), "the result of `{}` has a letter that no operand has", equation);
  return einsum(terms, result, path.value_or(Ints()));
}

Tensor tensordot(Tensor a, Tensor b, const Ints& a_dims, const Ints& b_dims) {
  require(a_dims.size() == b_dims.size(), "cannot contract {} axes with {}", a_dims.size(), b_dims.size());
  const Labels of_a = axes_of(a);
  Labels of_b = last_axes(b.rank());
  for (size_t i = 0; i < a_dims.size(); ++i) of_b[wrap_axis(b_dims[i], b.rank())] = wrap_axis(a_dims[i], a.rank());
  return einsum({{a, of_a}, {b, of_b}}, (of_a - of_b) + (of_b - of_a));
}

}  // namespace

void lower_einsum(Registry& lower) {
  lower("aten::einsum(str equation, Tensor[] tensors, *, int[]? path=None) -> Tensor", einsum_of_text);
  lower("aten::tensordot(Tensor self, Tensor other, int[] dims_self, int[] dims_other) -> Tensor", tensordot);
  lower("aten::inner(Tensor self, Tensor other) -> Tensor", [](Tensor self, Tensor other) {
    return self.rank() == 0 || other.rank() == 0 ? self * other : tensordot(self, other, {-1}, {-1});
  });
  lower("aten::bilinear(Tensor input1, Tensor input2, Tensor weight, Tensor? bias=None) -> Tensor",
        [](Tensor a, Tensor b, Tensor weight, optional<Tensor> bias) {
          const Tensor y = einsum_of_text("...i,oij,...j->...o", {a, weight, b}, {});
          return bias ? y + *bias : y;
        });
  // Each operand lacks the axes that it is expanded along. `unroll_dim` only orders the work.
  lower(
      "aten::_trilinear(Tensor i1, Tensor i2, Tensor i3, int[] expand1, int[] expand2, int[] expand3, int[] sumdim, "
      "int unroll_dim=1) -> Tensor",
      [](Tensor a, Tensor b, Tensor c, const Ints& a_lacks, const Ints& b_lacks, const Ints& c_lacks,
         const Ints& summed, int64_t /*unroll_dim*/) {
        const int64_t rank = a.rank() + std::ssize(a_lacks);
        const auto term = [&](Tensor x, const Ints& lacks) {
          require(std::ssize(axes_except(rank, lacks)) == x.rank(), "cannot expand {} to rank {}", x.type(), rank);
          return Term{x, axes_except(rank, lacks)};
        };
        return einsum({term(a, a_lacks), term(b, b_lacks), term(c, c_lacks)}, axes_except(rank, summed));
      });
}

}  // namespace torchport
