filegroup(
    name = "packaging",
    srcs = [
        "licences.py",
        "package.py",
        "public_headers.py",
        "shared_libraries.py",
    ],
    visibility = ["//:__pkg__"],
)
