#include "tandem/envs/registry.h"

#include "tandem/base/registry.h"
#include "tandem/envs/gym/gym_env.h"
#include "tandem/envs/python_options.h"

namespace tandem {
namespace {

internal::Registry<EnvFactory>& Envs() {
  static auto* const envs = new internal::Registry<EnvFactory>("environment");
  return *envs;
}

}  // namespace

void RegisterEnv(std::string_view id, EnvFactory factory) {
  Envs().Add(id, std::move(factory));
}

std::vector<std::string> EnvIds() { return Envs().Ids(); }

std::unique_ptr<Env> MakeEnv(std::string_view id, const EnvOptions& options) {
  const internal::PythonOptions python =
      internal::ReadPythonOptions(options.python);
  std::unique_ptr<Env> env =
      internal::IsPythonEnv(id)
          ? internal::MakeGymEnv(id, options.args, python, options.batch,
                                 options.device)
          : Envs().Find(id)(options.args, options.batch, options.device);
  TORCH_CHECK(env != nullptr && env->batch() == options.batch,
              "the factory of ", internal::Quoted(id),
              " did not make a batch of ", options.batch, " environments");
  options.args.CheckAllRead();
  return env;
}

}  // namespace tandem
