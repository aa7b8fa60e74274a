#include "present/export/common/staging.hpp"
#include "present/export/tables/database.hpp"
#include "present/export/tables/writers.hpp"

namespace taskscope::exporting {

void write_sqlite(const ExportContext& context, const std::filesystem::path& file) {
    const TableSource source(context);
    Database database(file);
    for (const DataTable& table : data_tables()) {
        database.create(table);
        database.fill(table, source, throw_if_interrupted);
    }
}

}  // namespace taskscope::exporting
