// A plugin for clang-tidy that limits its walks of the syntax tree to the
// declarations outside system headers. It reports nothing in those anyway, but
// would map all of libtorch for each file, which takes most of its time.

#include <algorithm>
#include <iterator>
#include <memory>
#include <string>
#include <vector>

#include "clang/AST/ASTConsumer.h"
#include "clang/AST/ASTContext.h"
#include "clang/Basic/SourceManager.h"
#include "clang/Frontend/FrontendPluginRegistry.h"

namespace {

class OwnDeclarations final : public clang::ASTConsumer {
  void HandleTranslationUnit(clang::ASTContext& context) override {
    const auto is_own = [&](const clang::Decl* decl) {
      const clang::SourceLocation place = decl->getLocation();
      return place.isValid() &&
             !context.getSourceManager().isInSystemHeader(place);
    };
    // This leaves a precompiled header unread.
    const auto all = context.getTranslationUnitDecl()->noload_decls();
    std::vector<clang::Decl*> own;
    std::ranges::copy_if(all, std::back_inserter(own), is_own);
    context.setTraversalScope(own);
  }
};

class LimitScope final : public clang::PluginASTAction {
  std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(
      clang::CompilerInstance& /*compiler*/,
      llvm::StringRef /*file*/) override {
    return std::make_unique<OwnDeclarations>();
  }

  bool ParseArgs(const clang::CompilerInstance& /*compiler*/,
                 const std::vector<std::string>& /*arguments*/) override {
    return true;
  }

  ActionType getActionType() override { return AddBeforeMainAction; }
};

const clang::FrontendPluginRegistry::Add<LimitScope> kRegistered("scope", "");

}  // namespace
