#include "report/runtime/json.h"

json_t *cpus_json(const struct cpus *cpus)
{
    return document_take_text(cpus_format(cpus));
}

json_t *collector_json(enum collector collector)
{
    return json_text(collector != COLLECTOR_NONE ? collector_name(collector) : NULL);
}

json_t *os_json(enum runtime_os os)
{
    return json_string(os == RUNTIME_WINDOWS ? "windows" : "linux");
}

json_t *settings_json(const setting_list *settings)
{
    json_t *object = json_object();
    ARRAY_EACH (setting, *settings) {
        document_set(object, setting->name, json_text(setting->value));
    }
    return object;
}
