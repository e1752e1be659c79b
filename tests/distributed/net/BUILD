load("//tools/bazel:rules.bzl", "tandem_test")

tandem_test(
    name = "net_test",
    srcs = [
        "address_test.cc",
        "frame_test.cc",
        "token_test.cc",
    ],
    deps = [
        "//base:bytes",
        "//distributed/net:address",
        "//distributed/net:frame",
        "//distributed/net:token",
        "//tests/support:expect",
        "//tests/support:files",
        "//tests/support:frames",
        "//third_party/abseil",
    ],
)

tandem_test(
    name = "transport_test",
    size = "medium",
    # Bazel's sandbox has only one user.
    tags = [
        "no-sandbox",
        "threaded",
    ],
    deps = [
        "//distributed/net:sockets",
        "//distributed/net:transport",
        "//tests/support:expect",
        "//tests/support:files",
        "//tests/support:frames",
        "//tests/support:loopback_client",
        "//third_party/abseil",
    ],
)
