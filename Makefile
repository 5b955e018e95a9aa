# The front door. Each target installs what it needs of the pinned environment first.

SHELL := bash
.SHELLFLAGS := -euo pipefail -c
.DEFAULT_GOAL := sdk
.PHONY: hello sdk development test test-long bench lint format clean
.NOTPARALLEL:

# Flags from the caller's shell, such as an activated conda environment sets, stay out of the build.
unexport CC CXX CFLAGS CXXFLAGS CPPFLAGS LDFLAGS CPATH LIBRARY_PATH LD_LIBRARY_PATH CMAKE_PREFIX_PATH
unexport PYTHONPATH TRENCADIS_SDK

# $(call enter,LEVEL) puts the environment on PATH for the rest of a recipe's line.
enter = environment=$$(scripts/environment $(1)); export PATH="$$environment/bin:$$PATH"

# $(call configure,FOLDER,OPTIONS) and $(call build,FOLDER), which installs an SDK in FOLDER/sdk.
configure = cmake -S . -B $(1)/cmake -G Ninja --log-level=WARNING -DCMAKE_BUILD_TYPE=Release \
  -DCMAKE_CXX_COMPILER="$$environment/bin/g++" -DTRENCADIS_ENVIRONMENT="$$environment" $(2)
build = cmake --build $(1)/cmake --parallel $$(nproc); cmake --install $(1)/cmake --prefix $(1)/sdk > /dev/null

sdk:
	@$(call enter,build); $(call configure,build); $(call build,build)

hello: sdk
	@$(call enter,build); source build/sdk/enable; cd build; bash ../examples/01_add_command_line/run.sh

# The SDK, the C++ tests and the benchmarks' peers.
development:
	@$(call enter,all); $(call configure,build,-DTRENCADIS_DEVELOPMENT=ON); $(call build,build)

bench: development
	@scripts/with-sdk python bench/run.py
