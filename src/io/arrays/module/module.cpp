#include "io/arrays/module/module.hpp"

#include <algorithm>

namespace rubato::io {

std::string choose_array(const ArrayName& name, const std::vector<std::string>& matrices) {
  if (std::ranges::count(matrices, name.array) > 0) return name.array;
  if (name.array.empty() && matrices.size() == 1) return matrices.front();
  require(!matrices.empty(), name.path, ": holds no numeric array of 1 or 2 dimensions");

  constexpr std::size_t most_listed = 10;
  std::string list;
  for (std::size_t k = 0; k < std::min(matrices.size(), most_listed); ++k)
    list += (k > 0 ? ", " : "") + matrices[k];
  if (matrices.size() > most_listed)
    list += concat(" and ", matrices.size() - most_listed, " more");
  // The names come from the file, and must not control a terminal.
  std::ranges::replace_if(
      list, [](unsigned char letter) { return letter < ' '; }, '?');
  require(name.array.empty(), name.path, ": has no numeric array of 1 or 2 dimensions called ",
          name.array, "; it has ", list);
  throw InvalidArgument(concat(name.path, ": holds several arrays (", list, "); name one, as in ",
                               name.path, ":NAME"));
}

extern "C" const ArrayFormats rubato_array_formats{.open_hdf5 = open_hdf5,
#ifdef RUBATO_HAS_MATIO
                                                   .open_matlab = open_matlab,
#else
                                                   .open_matlab = nullptr,
#endif
                                                   .create_hdf5 = create_hdf5,
                                                   .holds_other_data = holds_other_data};

}  // namespace rubato::io
