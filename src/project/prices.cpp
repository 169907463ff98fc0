#include "trodden/project/prices.hpp"

#include "trodden/project/yaml.hpp"

namespace trodden::project {
namespace {

/// agent-replay's manifest: by provider, then by model.
void read_price_manifest(const Setting& providers, Prices& prices) {
  for (const Setting& provider : providers.members()) {
    for (const Setting& model : provider.members()) {
      model.allow_keys({"input_per_million", "output_per_million"});
      prices[model.name()] = {model.required("input_per_million").number(),
                              model.required("output_per_million").number()};
    }
  }
}

}  // namespace

void read_prices(const Setting& models, Prices& prices) {
  for (const Setting& model : models.members()) {
    model.allow_keys({"input_per_mtok", "output_per_mtok", "cached_input_per_mtok"});
    Price price{model.required("input_per_mtok").number(), model.required("output_per_mtok").number()};
    if (const Setting cached = model["cached_input_per_mtok"]) price.cached_input = cached.number();
    prices[model.name()] = price;
  }
}

Prices read_price_file(const fs::path& file) {
  if (!fs::exists(file)) {
    throw Error("TRODDEN_PRICING names " + file.string() + ", which does not exist",
                "Correct it, or unset it.");
  }
  const Setting document = read_yaml(file);
  Prices prices;
  if (document["providers"]) {
    read_price_manifest(document["providers"], prices);
  } else if (document["prices"]) {
    document.allow_keys({"prices"});
    read_prices(document["prices"], prices);
  } else {
    read_prices(document, prices);
  }
  if (prices.empty()) {
    throw document.error("this price file has no prices",
                         "Write a line for each model: MODEL: {input_per_mtok: 2.5, output_per_mtok: 10}");
  }
  return prices;
}

}  // namespace trodden::project
