#pragma once

#include <unistd.h>

#include <algorithm>
#include <memory>
#include <string>
#include <vector>

namespace msp::test {

// Runs `body` in a process that has these variables, each as NAME=value, and no others.
template <class Body>
auto in_environment(std::vector<std::string> variables, const Body& body) {
  std::vector<char*> pointers(variables.size() + 1);
  std::ranges::transform(variables, pointers.begin(), [](std::string& line) { return line.data(); });
  const std::unique_ptr<char*, void (*)(char**)> restore(environ, [](char** usual) { environ = usual; });
  environ = pointers.data();
  return body();
}

}  // namespace msp::test
