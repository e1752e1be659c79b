load("//tools/bazel:rules.bzl", "tandem_library", "tandem_test")

tandem_test(
    name = "model_test",
    deps = [
        "//modules:mlp",
        "//modules:model",
        "//modules:weights",
        "//modules:wrap",
        "//modules/models:built_in_models",
        "//tests/support:expect",
        "//tests/support:tensors",
        "//third_party/libtorch",
    ],
)

tandem_test(
    name = "mlp_test",
    tags = ["threaded"],
    torch_nn = True,
    deps = [
        "//modules:mlp",
        "//modules/func:grad",
        "//modules/func:jacobian",
        "//modules/func:vmap",
        "//tests/support:expect",
        "//tests/support:kernel_paths",
        "//tests/support:tensors",
        "//tests/support/device:test_device",
        "//third_party/libtorch",
    ],
)

tandem_test(
    name = "module_test",
    torch_nn = True,
    deps = [
        "//modules:mlp",
        "//modules:module",
        "//modules:sequential",
        "//modules:weights",
        "//modules:wrap",
        "//tests/support:expect",
        "//tests/support:tensors",
        "//tests/support/device:test_device",
        "//third_party/libtorch",
    ],
)

tandem_test(
    name = "conv_net_test",
    torch_nn = True,
    deps = [
        "//modules:conv_net",
        "//modules:mlp",
        "//modules/fused:conv_node",
        "//tests/support:expect",
        "//tests/support:kernel_paths",
        "//tests/support:tensors",
        "//third_party/abseil",
        "//third_party/libtorch",
    ],
)

tandem_test(
    name = "policies_test",
    deps = [
        "//modules:distributions",
        "//modules:policies",
        "//modules:sequential",
        "//tests/support:expect",
        "//tests/support:tensors",
        "//tests/support/device:test_device",
        "//third_party/libtorch",
    ],
)

tandem_test(
    name = "distributions_test",
    deps = [
        "//modules:distributions",
        "//modules/func:grad",
        "//modules/func:vmap",
        "//tests/support:expect",
        "//tests/support:tensors",
        "//third_party/libtorch",
    ],
)

tandem_library(
    name = "masked_values",
    testonly = True,
    deps = ["//tests/support:tensors"],
)

tandem_test(
    name = "exploration_test",
    deps = [
        ":masked_values",
        "//modules:exploration",
        "//modules:q_values",
        "//modules:sequential",
        "//modules:weights",
        "//modules:wrap",
        "//tests/support:expect",
        "//tests/support:tensors",
        "//tests/support/device:test_device",
        "//third_party/libtorch",
    ],
)

tandem_test(
    name = "q_values_test",
    deps = [
        ":masked_values",
        "//modules:q_values",
        "//tests/support:expect",
        "//tests/support:tensors",
    ],
)

tandem_library(
    name = "networks",
    testonly = True,
    deps = [
        "//modules:mlp",
        "//modules:wrap",
        "//modules/core:network",
        "//tests/support:tensors",
        "//third_party/libtorch",
    ],
)

tandem_test(
    name = "functional_test",
    tags = ["threaded"],
    torch_nn = True,
    deps = [
        ":networks",
        "//modules:conv_net",
        "//modules:ensemble",
        "//modules:functional",
        "//modules:members",
        "//modules:mlp",
        "//modules:policies",
        "//modules:recurrent",
        "//modules:sequential",
        "//modules:weights",
        "//modules:wrap",
        "//modules/core:network",
        "//modules/func:grad",
        "//tensordict:indexing",
        "//tensordict:shape_ops",
        "//tests/support:expect",
        "//tests/support:tensors",
        "//tests/support/device:test_device",
        "//third_party/libtorch",
    ],
)

tandem_test(
    name = "mapped_cell_test",
    torch_nn = True,
    deps = [
        ":networks",
        "//modules:functional",
        "//modules:weights",
        "//modules/core:network",
        "//tensordict:shape_ops",
        "//tests/support:expect",
        "//tests/support:tensors",
        "//third_party/libtorch",
    ],
)

tandem_test(
    name = "module_specs_test",
    deps = [
        "//modules:module",
        "//modules:policies",
        "//modules:sequential",
        "//modules:wrap",
        "//modules:wrapper",
        "//modules/func:vmap",
        "//specs:env_specs",
        "//tests/support:expect",
        "//tests/support:tensors",
        "//tests/support/device:test_device",
    ],
)

tandem_test(
    name = "recurrent_test",
    deps = [
        "//modules:recurrent",
        "//modules:sequential",
        "//modules:weights",
        "//modules:wrapper",
        "//modules/func:vmap",
        "//tensordict:indexing",
        "//tensordict:join",
        "//tests/support:expect",
        "//tests/support:property",
        "//tests/support:tensors",
        "//third_party/libtorch",
    ],
)

tandem_test(
    name = "built_in_models_test",
    deps = [
        "//modules:model",
        "//modules:observation_encoder",
        "//modules/core:module_specs",
        "//modules/models:built_in_models",
        "//tensordict/layout",
        "//tests/support:expect",
        "//tests/support:tensors",
        "//third_party/abseil",
        "//third_party/libtorch",
    ],
)

tandem_test(
    name = "step_through_test",
    deps = [
        "//modules:wrap",
        "//tests/support:expect",
        "//tests/support:tensors",
    ],
)

tandem_test(
    name = "inference_test",
    torch_nn = True,
    deps = [
        "//kernels:switch",
        "//modules:exploration",
        "//modules:mlp",
        "//modules:model",
        "//modules:policies",
        "//modules:sequential",
        "//modules:wrap",
        "//modules/core:samplers",
        "//modules/models:built_in_models",
        "//modules/plan:inference",
        "//tensordict:join",
        "//tensordict:key_ops",
        "//tests/support:expect",
        "//tests/support:kernel_paths",
        "//tests/support:model_cases",
        "//tests/support:operator_count",
        "//tests/support:tensors",
        "//third_party/libtorch",
    ],
)

tandem_test(
    name = "clone_test",
    torch_nn = True,
    deps = [
        "//modules:functional",
        "//modules:members",
        "//modules:sequential",
        "//modules:wrap",
        "//modules/core:network",
        "//tests/support:expect",
        "//tests/support:tensors",
        "//third_party/libtorch",
    ],
)

tandem_test(
    name = "ensemble_test",
    torch_nn = True,
    deps = [
        "//modules:ensemble",
        "//modules:functional",
        "//modules:mlp",
        "//modules:recurrent",
        "//modules:sequential",
        "//modules:weights",
        "//modules:wrap",
        "//modules/func:jacobian",
        "//modules/func:vmap",
        "//tensordict:join",
        "//tensordict:shape_ops",
        "//tests/support:expect",
        "//tests/support:tensors",
        "//third_party/libtorch",
    ],
)

tandem_test(
    name = "lazy_test",
    torch_nn = True,
    deps = [
        "//modules:functional",
        "//modules:lazy",
        "//modules:recurrent",
        "//modules:sequential",
        "//modules:wrap",
        "//tests/support:expect",
        "//tests/support:tensors",
        "//tests/support/device:test_device",
        "//third_party/libtorch",
    ],
)

tandem_test(
    name = "joint_policy_test",
    deps = [
        "//modules:exploration",
        "//modules:policies",
        "//modules:sequential",
        "//modules:wrap",
        "//modules/core:samplers",
        "//tests/support:tensors",
        "//third_party/libtorch",
    ],
)

tandem_test(
    name = "cudnn_layer_test",
    deps = [
        "//modules:recurrent",
        "//objectives/core:flat_parameters",
        "//tests/support:tensors",
        "//tests/support/device:test_device",
        "//third_party/libtorch",
    ],
)
