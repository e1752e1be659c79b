exports_files(
    ["TandemConfig.cmake.in"],
    visibility = ["//:__pkg__"],
)
