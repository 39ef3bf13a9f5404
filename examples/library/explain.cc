// Prints what the kernels of a profile wait for, and what to try.
#include <gpusym/gpusym.h>

#include <iostream>

int main(int argc, char** argv) {
  using gpusym::Symbolizer;
  if (argc != 3) {
    std::cerr << "usage: explain PROFILE BINARIES\n";
    return 2;
  }
  try {
    const Symbolizer symbolizer({{"binary", argv[2]}});
    const Symbolizer::Result report =
        symbolizer.Report({Symbolizer::Input::FromFile(argv[1])}, {{"format", "text"}});
    for (const std::string& warning : report.warnings) std::cerr << "warning: " << warning << '\n';
    std::cout << report.document;
  } catch (const Symbolizer::Error& error) {
    std::cerr << "explain: " << error.what() << '\n';
    return 1;
  }
}
