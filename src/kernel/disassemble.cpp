#include <llvm/IR/AssemblyAnnotationWriter.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/Support/FormattedStream.h>

#include "kernel/bitcode.h"
#include "kernel/object.h"

namespace trencadis {
namespace {

/// Heads each run of instructions with the source line that it came from.
class SourceLines final : public llvm::AssemblyAnnotationWriter {
 public:
  void emitInstructionAnnot(const llvm::Instruction* instruction, llvm::formatted_raw_ostream& out) override {
    const llvm::DILocation* location = instruction->getDebugLoc().get();
    if (location == nullptr || location->getLine() == 0 || location->getLine() == line_) return;
    line_ = location->getLine();
    out << "  ; " << location->getFilename() << ':' << line_ << '\n';
  }

 private:
  unsigned line_ = 0;
};

}  // namespace

std::string disassemble(const KernelObject& object) {
  std::string text;
  llvm::raw_string_ostream out(text);
  out << "; kernel " << object.source_name << " for " << name_of(object.arch) << '\n';
  for (const Parameter& parameter : object.parameters) {
    out << "; parameter " << (parameter.is_tensor ? "tensor" : name_of(parameter.scalar_type)) << ' '
        << parameter.name << '\n';
  }
  llvm::LLVMContext context;
  SourceLines lines;
  read_bitcode(object.bitcode, context)->print(out, &lines);
  return text;
}

}  // namespace trencadis
