#include "daemon/linux/names/model_name.h"
#include "protocol/vendors.h"

#include <setjmp.h>

#include <cmocka.h>

#define TEST(name) static void name(void **state __attribute__((unused)))
#define AMD(device, ...)                                                                           \
    (struct name_sources)                                                                          \
    {                                                                                              \
        VENDOR_AMD, "AMD", device, __VA_ARGS__                                                     \
    }
#define NVIDIA(device, ...)                                                                        \
    (struct name_sources)                                                                          \
    {                                                                                              \
        VENDOR_NVIDIA, "NVIDIA", device, __VA_ARGS__                                               \
    }
#define INTEL(device, ...)                                                                         \
    (struct name_sources)                                                                          \
    {                                                                                              \
        VENDOR_INTEL, "Intel", device, __VA_ARGS__                                                 \
    }
#define POLARIS "Ellesmere [Radeon RX 470/480/570/570X/580/580X/590]"

static void expect(struct name_sources sources, const char *wanted)
{
    struct arena arena = {0};
    const char *name = model_name(&arena, &sources);
    assert_string_equal(name ? name : "(none)", wanted);
    arena_free(&arena);
}

TEST(the_revision_tells_which_radeon)
{
    expect(AMD(0x67df, POLARIS, .amdgpu_entry = "AMD Radeon RX 580 Series"), "Radeon RX 580");
    expect(AMD(0x67df, POLARIS, .amdgpu_entry = "AMD Radeon RX 470 Graphics"), "Radeon RX 470");
    expect(AMD(0x6611, .amdgpu_entry = "AMD Radeon R7 200 Series"), "Radeon R7 200 Series");
    expect(AMD(0x67df, POLARIS, .amdgpu_entry = "AMD Radeon RX Series"), "Radeon RX 400/500");
}

TEST(a_list_becomes_what_is_true_of_all_its_models)
{
    expect(AMD(0x67df, .pci_entry = POLARIS), "Radeon RX 400/500");
    expect(AMD(0x744c, .pci_entry = "Navi 31 [Radeon RX 7900 XT/7900 XTX]"),
           "Radeon RX 7900 Series");
    expect(AMD(0x6720, .pci_entry = "Blackcomb [Radeon HD 6970M/6990M]"), "Radeon HD 6900M Series");
    expect(AMD(0x9480, .pci_entry = "RV730 [Radeon HD 4650/5165]"), "Radeon HD 4650/5165");
    expect(AMD(0x6778, .pci_entry = "Caicos XT [Radeon HD 7470/8470 / R5 235]"),
           "Radeon HD 7470/8470/R5 235");
}

TEST(a_long_list_of_unrelated_models_becomes_the_whole_code_name)
{
    expect(AMD(0x7480, .pci_entry = "Navi 33 [Radeon RX 7600/7600 XT/7700S / PRO W7600]"),
           "Radeon (Navi 33)");
    expect(AMD(0x683f, .pci_entry = "Cape Verde / Tropo [Radeon HD 7750/8740 / R7 250E/250X]"),
           "Radeon (Cape Verde)");
}

TEST(no_family_is_invented)
{
    expect(AMD(0x6860, .pci_entry = "Vega 10 [Instinct MI25/MI25x2/V340/V320]"),
           "Instinct MI25/MI25x2/V340/V320");
    expect(AMD(0x4150, .pci_entry = "RV350 [Radeon 9550/9600/X1050]"), "Radeon 9550/9600/X1050");
    expect(NVIDIA(0x05e7, .pci_entry = "GT200GL [Tesla C1060 / M1060]"), "Tesla C1060/M1060");
    expect(NVIDIA(0x28b0, .pci_entry = "AD107GL [RTX 2000 / 2000E Ada Generation]"),
           "NVIDIA RTX 2000/2000E Ada Generation");
    expect(NVIDIA(0x2e13, .pci_entry = "GB20B [Desktop Device]"), "NVIDIA GB20B");
    expect(INTEL(0xfff0, .pci_entry = "Some Lake [Arc 330V / 340V]"), "Arc 330V/340V");
}

TEST(a_name_in_the_table_is_the_same_under_every_database)
{
    const char *entries[] = {NULL, "Lunar Lake [Intel Arc Graphics 130V / 140V]",
                             "Lunar Lake [Intel Graphics]"};
    for (size_t i = 0; i < COUNT(entries); i++)
        expect(INTEL(0x64a0, .pci_entry = entries[i]), "Arc 130V/140V");
}

TEST(a_row_of_the_table_covers_no_other_chips)
{
    expect((struct name_sources){VENDOR_MATROX, "Matrox", .device = 0x0525}, "Matrox G400/G450");
    expect((struct name_sources){VENDOR_MATROX, "Matrox", .device = 0x0528}, "Matrox Parhelia");
    expect(INTEL(0x1132, .pci_entry = NULL), "Intel Graphics");
    expect(INTEL(0x1926, .pci_entry = NULL), "Intel Graphics");
}

TEST(an_apu_is_named_by_its_processor_or_else_its_family)
{
    expect(AMD(0x15bf, "Phoenix1", .processor = "AMD Ryzen 7 7840U w/ Radeon 780M Graphics"),
           "Radeon 780M");
    expect(AMD(0x15bf, "Phoenix1", .processor = "AMD Ryzen 7 with Radeon Graphics"),
           "Radeon 700M Series");
    expect(AMD(0x1636, .pci_entry = "Renoir"), "Radeon Vega Graphics");
    expect(AMD(0x164e, .pci_entry = "Raphael"), "Radeon Graphics");
}

TEST(nvidia_is_spelled_as_cuda_spells_it)
{
    expect(NVIDIA(0x28a0, .pci_entry = "AD107M [GeForce RTX 4060 Max-Q / Mobile]"),
           "NVIDIA GeForce RTX 4060 Laptop GPU");
    expect(NVIDIA(0x2504, .pci_entry = "GA106 [GeForce RTX 3060 Lite Hash Rate]"),
           "NVIDIA GeForce RTX 3060");
    expect(NVIDIA(0x0647, .pci_entry = "G96CM [GeForce 9600M GT]"), "GeForce 9600M GT");
    expect(NVIDIA(0x2335, .pci_entry = NULL), "NVIDIA H200");
    expect(NVIDIA(0x2fff, .nvidia_model = "NVIDIA RTX PRO 6000"), "NVIDIA RTX PRO 6000");
    expect(NVIDIA(0x2fff, .nvidia_model = "Unknown"), "(none)");
}

TEST(a_description_gives_way_to_the_table)
{
    expect(INTEL(0x0126, .pci_entry = "2nd Generation Core Processor Family Integrated Graphics"),
           "HD Graphics 3000");
    expect(INTEL(0x3e9b, .pci_entry = "CoffeeLake-H GT2 [UHD Graphics 630]"), "UHD Graphics 630");
    expect(INTEL(0xffff, .pci_entry = NULL), "Intel Graphics");
    expect((struct name_sources){VENDOR_MATROX, "Matrox", 0x0522, .pci_entry = "MGA G200e [Pilot]"},
           "Matrox G200");
    expect((struct name_sources){VENDOR_QEMU, "QEMU", .device = 0x1111}, "QEMU Standard VGA");
    expect((struct name_sources){VENDOR_SIS, "SiS", 0x6351, .pci_entry = "671 PCIE VGA Adapter"},
           "SiS 671");
}

TEST(a_broken_entry_gives_no_name)
{
    const char *entries[] = {"", "[", "[]"};
    for (size_t i = 0; i < COUNT(entries); i++)
        expect(NVIDIA(0x2fff, .pci_entry = entries[i]), "(none)");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_revision_tells_which_radeon),
        cmocka_unit_test(a_list_becomes_what_is_true_of_all_its_models),
        cmocka_unit_test(a_long_list_of_unrelated_models_becomes_the_whole_code_name),
        cmocka_unit_test(no_family_is_invented),
        cmocka_unit_test(a_name_in_the_table_is_the_same_under_every_database),
        cmocka_unit_test(a_row_of_the_table_covers_no_other_chips),
        cmocka_unit_test(an_apu_is_named_by_its_processor_or_else_its_family),
        cmocka_unit_test(nvidia_is_spelled_as_cuda_spells_it),
        cmocka_unit_test(a_description_gives_way_to_the_table),
        cmocka_unit_test(a_broken_entry_gives_no_name),
    };
    return cmocka_run_group_tests_name("model names", tests, NULL, NULL);
}
