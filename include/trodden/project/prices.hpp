#pragma once

#include <optional>

#include "trodden/project/setting.hpp"

namespace trodden::project {

/// US dollars for a million tokens.
struct Price {
  double input = 0;
  double output = 0;
  std::optional<double> cached_input;
};

/// By model. These override the built-in table.
using Prices = std::map<std::string, Price>;

void read_prices(const Setting& models, Prices& prices);
Prices read_price_file(const fs::path& file);

}  // namespace trodden::project
