/* Which GPU a vendor API's device is, and what is believed of it. */
#include "tests/daemon/core/story.h"

#define TWO_CARDS "{" GEFORCE "},{" GEFORCE SECOND "}"
#define NAMED(name) "{'type':'gpu','vendor':'NVIDIA Corporation','name':'" name "'}"

STORY(devices_join_by_address_and_never_by_position)
{
    scan(TWO_CARDS);
    probe("CUDA", "'devices':[{'index':0,'pci':'00000000:02:00.0','name':'B'},"
                  "{'index':1,'pci':'0000:01:00.0','name':'A'}]");
    expect_state("'gpus':[{'name':'A','cuda':{'index':1}},{'name':'B','cuda':{'index':0}}]");
    expect_events("");
}

STORY(an_address_without_a_domain_joins_only_if_it_is_unique)
{
    scan("{" GEFORCE ",'id':'0001:01:00.0'}");
    probe("cl", "'devices':[{'type':'gpu','pci':'01:00.0'}]");
    expect_state("'gpus':[{'opencl':[{}]}]");
    scan("{" GEFORCE "},{" GEFORCE ",'id':'0001:01:00.0'}");
    probe("cl", "'devices':[{'type':'gpu','pci':'01:00.0'}]");
    expect_state("'gpus':[{'opencl':[]},{'opencl':[]}]");
    expect_runtime("cl", "'devices':[{'type':'gpu'}]");
}

STORY(opencl_joins_by_uuid_once_cuda_has_told_it)
{
    scan(TWO_CARDS);
    probe("cl", "'devices':[{'type':'gpu','vendor':'NVIDIA','uuid':'AB-12'}]");
    probe("CUDA", "'devices':[{'pci':'0000:02:00.0','uuid':'GPU-ab-12'}]");
    expect_state("'gpus':[{'opencl':[]},{'opencl':[{'runtime':'cl'}]}]");
    expect_events("");
}

STORY(a_name_joins_only_if_one_gpu_fits_and_one_device)
{
    scan("{" GEFORCE ",'name':'G96CM [GeForce 9600M GT]'},{" GEFORCE SECOND
         ",'name':'C79 [GeForce 9400M]'}");
    probe("cl", "'devices':[" NAMED("GeForce 9400M") "," NAMED("Quadro") "]");
    expect_state("'gpus':[{'opencl':[]},{'name':'GeForce 9400M','opencl':[{}]}]");
    probe("cl", "'devices':[" NAMED("GeForce 9400M") "," NAMED("GeForce 9400M") "]");
    expect_runtime("cl", "'devices':[{},{}]");
}

STORY(a_cpu_is_no_gpu_though_its_vendor_makes_one)
{
    scan("{" INTEL "}");
    probe("cl", "'devices':[{'index':0,'type':'cpu','vendor':'Intel'}]");
    expect_gpu("0000:00:02.0", "'opencl':[],'supports':{'cuda':false,'opencl':false}");
    expect_runtime("cl", "'devices':[{'id':'opencl:cl:0','type':'cpu'}]");
}

STORY(an_emulator_is_not_the_gpu_that_has_no_driver)
{
    scan("{" GEFORCE ",'driver':null}");
    probe("CUDA", "'devices':[{'name':'Device Emulation (CPU)'}]");
    expect_state("'gpus':[{'name':'GeForce','cuda':null}]");
}

STORY(a_driver_that_answers_zero_for_unknown_invents_no_gpu_and_tells_no_lie)
{
    scan("{" GEFORCE "}");
    probe("CUDA", "'devices':[{'pci':'0000:00:00.0','name':'GeForce','warp_size':0,"
                  "'max_block_size':[0,0,0]}]");
    expect_state("'gpus':[{'cuda':{'warp_size':null,'implausible':[]}}]");
}

STORY(a_gpu_that_only_cuda_sees_is_a_gpu)
{
    scan("");
    probe("CUDA", "'devices':[{'pci':'0000:01:00.0','name':'RTX','integrated':false}]");
    expect_events("");
    expect_state("'active':'0000:01:00.0','gpus':[{'name':'RTX','vendor':'NVIDIA','usable':true}]");
    scan("");
    expect_events("");
    probe("CUDA", "'devices':[]");
    expect_events("{'type':'removed'},{'type':'switch','to':null},{'type':'mode','to':'none'}");
}

STORY(a_gpu_that_appears_when_cuda_recovers_is_news)
{
    scan("");
    probe("CUDA", "'status':'failed'");
    probe("CUDA", "'devices':[{'pci':'0000:01:00.0'}]");
    expect_events("{'type':'added'},{'type':'switch'},{'type':'mode'},{'type':'runtime'}");
}

STORY(partitions_are_instances_of_one_gpu)
{
    scan("{" GEFORCE "}");
    probe("CUDA", "'devices':[{'pci':'0000:01:00.0','instance_uuid':'MIG-1','multiprocessors':14},"
                  "{'pci':'0000:01:00.0','instance_uuid':'MIG-2','multiprocessors':28}]");
    expect_state("'gpus':[{'cuda':{'multiprocessors':null,"
                 "'instances':[{'uuid':'MIG-1','multiprocessors':14},{'uuid':'MIG-2'}]}}]");
}

STORY(cores_and_double_precision_follow_from_the_compute_capability)
{
    scan("{" GEFORCE "}");
    probe("CUDA", "'devices':[{'pci':'01:00.0','compute_capability':'1.1','multiprocessors':4}]");
    expect_gpu("0000:01:00.0", "'cuda':{'cores':32,'fp64':false}");
    probe("CUDA", "'devices':[{'pci':'01:00.0','compute_capability':'1.3','multiprocessors':30}]");
    expect_gpu("0000:01:00.0", "'cuda':{'cores':240,'fp64':true}");
    probe("CUDA", "'devices':[{'pci':'01:00.0','compute_capability':'31.0','multiprocessors':9}]");
    expect_gpu("0000:01:00.0", "'cuda':{'cores':null,'fp64':true,'implausible':[]}");
}

STORY(impossible_values_are_not_passed_on)
{
    scan("{" GEFORCE "}");
    probe("CUDA", "'devices':[{'pci':'01:00.0','compute_capability':'3.250000','clock_mhz':70,"
                  "'constant_memory_bytes':1,'warp_size':32}]");
    expect_gpu("0000:01:00.0",
               "'cuda':{'compute_capability':null,'fp64':null,'clock_mhz':null,'warp_size':32,"
               "'implausible':['compute_capability','clock_mhz','constant_memory_bytes']}");
}

STORY(a_name_and_a_kind_stay_learned_when_cuda_loses_the_gpu)
{
    scan("{" GEFORCE "}");
    probe("CUDA", "'devices':[{'pci':'01:00.0','name':'GeForce 9400M','integrated':true}]");
    probe("CUDA", "'devices':[]");
    expect_events("{'type':'capability','from':{'cuda':true},'to':{'cuda':false}}");
    expect_gpu("0000:01:00.0", "'name':'GeForce 9400M','kind':'integrated','cuda':null");
}

STORY(a_measurement_lasts_as_long_as_its_driver)
{
    scan("{" GEFORCE "}");
    fact("{'report':'measured','results':[{'gpu':'0000:01:00.0','api':'cuda','fp32':{'median':1}},"
         "{'gpu':'0000:01:00.0','api':'cuda','fp32':{'median':2}}]}");
    restart();
    expect_gpu("0000:01:00.0", "'measured':[{'fp32':{'median':2},'fp64':null}]");
    scan("{" GEFORCE ",'driver':{'name':'nvidia','version':'2.0'}}");
    expect_gpu("0000:01:00.0", "'measured':[]");
}

int run_join_tests(void)
{
    const struct CMUnitTest tests[] = {
        TELL(devices_join_by_address_and_never_by_position),
        TELL(an_address_without_a_domain_joins_only_if_it_is_unique),
        TELL(opencl_joins_by_uuid_once_cuda_has_told_it),
        TELL(a_name_joins_only_if_one_gpu_fits_and_one_device),
        TELL(a_cpu_is_no_gpu_though_its_vendor_makes_one),
        TELL(an_emulator_is_not_the_gpu_that_has_no_driver),
        TELL(a_driver_that_answers_zero_for_unknown_invents_no_gpu_and_tells_no_lie),
        TELL(a_gpu_that_only_cuda_sees_is_a_gpu),
        TELL(a_gpu_that_appears_when_cuda_recovers_is_news),
        TELL(partitions_are_instances_of_one_gpu),
        TELL(cores_and_double_precision_follow_from_the_compute_capability),
        TELL(impossible_values_are_not_passed_on),
        TELL(a_name_and_a_kind_stay_learned_when_cuda_loses_the_gpu),
        TELL(a_measurement_lasts_as_long_as_its_driver),
    };
    return cmocka_run_group_tests_name("joining", tests, NULL, NULL);
}
