#include "tandem/envs/registry.h"

#include <algorithm>

#include "tandem/base/registry.h"
#include "tandem/envs/core/hosted_envs.h"
#include "tandem/envs/core/python_options.h"
#include "tandem/envs/gym/gym_env.h"

namespace tandem {
namespace {

internal::Registry<EnvFactory>& Envs() {
  static auto* const envs = new internal::Registry<EnvFactory>("environment");
  return *envs;
}

internal::Registry<internal::HostedEnvFactory>& HostedEnvs() {
  static auto* const envs =
      new internal::Registry<internal::HostedEnvFactory>("environment");
  return *envs;
}

std::unique_ptr<Env> FromFactory(std::string_view id,
                                 const EnvOptions& options) {
  const internal::PythonOptions python =
      internal::ReadPythonOptions(options.python);
  if (internal::IsPythonEnv(id)) {
    return internal::MakeGymEnv(id, options.args, python, options.batch,
                                options.device);
  }
  if (internal::IsPythonCode(id) && std::ranges::count(EnvIds(), id) == 0)
    return HostedEnvs().Find(id)(id, options);
  return Envs().Find(id)(options.args, options.batch, options.device);
}

}  // namespace

void internal::RegisterHostedEnvs(HostedEnvFactory factory) {
  HostedEnvs().Add(kPythonPrefix, std::move(factory));
}

void RegisterEnv(std::string_view id, EnvFactory factory) {
  Envs().Add(id, std::move(factory));
}

std::vector<std::string> EnvIds() { return Envs().Ids(); }

std::unique_ptr<Env> MakeEnv(std::string_view id, const EnvOptions& options) {
  std::unique_ptr<Env> env = FromFactory(id, options);
  TORCH_CHECK(env != nullptr && env->batch() == options.batch,
              "the factory of ", internal::Quoted(id),
              " did not make a batch of ", options.batch, " environments");
  options.args.CheckAllRead();
  return env;
}

}  // namespace tandem
