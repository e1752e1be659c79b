#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tandem/base/init.h"

int main(int argc, char** argv) {
  tandem::Init(argc, argv);
  testing::InitGoogleMock(&argc, argv);
  return RUN_ALL_TESTS();
}
