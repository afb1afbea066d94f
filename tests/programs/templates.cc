// Much inlined C++: templates, lambdas and local classes.
#include <algorithm>
#include <iostream>
#include <map>
#include <regex>

int main(int argc, char **argv)
{
	std::map<std::string, std::vector<std::string>> groups;
	const std::regex pattern("([a-z]+)[0-9]*");

	for (int i = 0; i < argc; i++) {
		std::cmatch match;

		if (std::regex_search(argv[i], match, pattern))
			groups[match[1]].emplace_back(argv[i]);
	}
	for (auto &group : groups) {
		std::sort(group.second.begin(), group.second.end(),
			  [](const auto &a, const auto &b) { return a.size() < b.size(); });
		std::cout << group.first << ' ' << group.second.front() << '\n';
	}
}
