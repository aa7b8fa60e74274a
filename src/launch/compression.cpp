#include "launch/compression.hpp"

#include <zstd.h>
#include <memory>
#include <vector>

namespace taskscope::launch {

std::span<const std::byte> compress_frame(std::span<const std::byte> raw, drain::Backlog backlog) {
    if (backlog == drain::Backlog::Large) return {};
    static thread_local const std::unique_ptr<ZSTD_CCtx, std::size_t (*)(ZSTD_CCtx*)> context(ZSTD_createCCtx(), ZSTD_freeCCtx);
    static thread_local std::vector<std::byte> packed;
    if (packed.size() < raw.size()) packed.resize(raw.size());
    const int level = backlog == drain::Backlog::Small ? 1 : -3;
    const std::size_t size = ZSTD_compressCCtx(context.get(), packed.data(), packed.size(), raw.data(), raw.size(), level);
    if (ZSTD_isError(size) != 0) return {};
    return {packed.data(), size};
}

}  // namespace taskscope::launch
