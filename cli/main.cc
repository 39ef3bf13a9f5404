#include <cstdio>

int main() {
  std::fputs("gpusym: no commands yet\n", stderr);
  return 2;
}
