// Containers, pickles and the formats that hold only weights.
#include <filesystem>
#include <fstream>
#include <random>

#include "graph/datum_text.h"
#include "graph/weights.h"
#include "readers/json.h"
#include "readers/pickle/pickle.h"
#include "readers/read_model.h"
#include "tests/readers/graph_text.h"
#include "tests/readers/zip_of.h"

namespace torchport {
namespace {

using namespace std::string_literals;
using testing::HasSubstr;

struct FileCase {
  std::string input, want;
};

std::string tensors_or_refusal(const std::function<Model()>& read) {
  try {
    const Model model = read();
    return join(named_tensors(model), "; ", [](auto& named) { return named.name + "=" + to_text(named.tensor); });
  } catch (const Error& error) {
    return error.what();
  }
}

std::string tensors_in(std::string_view file) {
  return tensors_or_refusal([&] { return read_model(buffer_of(file)); });
}

std::string repeated(const std::string& text, int count) { return join(std::vector(count, text), ""); }

// Pickles are spelled in protocol 0 where they can be, since that is text.
std::string tuple(std::initializer_list<int64_t> numbers) {
  return "(" + join(numbers, "", [](int64_t number) { return fmt::format("I{}\n", number); }) + "t";
}

std::string tensor(const std::string& shape, const std::string& strides, int offset = 0, const char* key = "0") {
  return fmt::format(
      "ctorch._utils\n_rebuild_tensor_v2\n((Vstorage\nctorch\nShortStorage\nV{}\nVcuda:0\nI4\ntQI{}\n{}{}tR", key,
      offset, shape, strides);
}

const std::string kStorage = "\1\0\2\0\3\0\4\0"s;
const std::string kVector = tensor(tuple({4}), tuple({1}));
const std::string kScalar = tensor(tuple({}), tuple({}));

std::string checkpoint(const std::string& object) {
  return zip_of({{"net/data.pkl", object + "."}, {"net/data/0", kStorage}, {"net/data/i", "\0\0\1\0\0\0\2\0"s}});
}

std::string legacy(const std::string& object) {
  return "L119547037146038801333356L\n.I1001\n.}." + object + ".(V0\nl.\4\0\0\0\0\0\0\0"s + kStorage;
}

std::string npy(const std::string& header, const std::string& elements = kStorage) {
  return "\x93NUMPY\1\0"s + static_cast<char>(header.size()) + '\0' + header + elements;
}

std::string safetensors(const std::string& entry) {
  const std::string header = R"({"__metadata__":{},"w":{"dtype":"I16",)" + entry + "}}";
  return static_cast<char>(header.size()) + std::string(7, '\0') + header + kStorage;
}

std::string sparse(const std::string& shape) {
  return "ctorch._utils\n_rebuild_sparse_tensor\n(Vtorch.sparse_coo\n(" + tensor(tuple({1, 4}), tuple({4, 1}), 0, "i") +
         kVector + shape + "ttR";
}

const std::vector<FileCase> kWeights = {
    {checkpoint(kVector), "tensor=int16[4]{1, 2, 3, 4}"},
    {checkpoint(tensor(tuple({2, 2}), tuple({0, 2}), 1)), "tensor=int16[2,2]{2, 4, 2, 4}"},
    {checkpoint("(Va\n(I7\n(N" + kScalar + "ldd"), "a.7.1=int16[]{1}"},
    {checkpoint("cos\nsystem\n(Vls\ntR(Vw\n" + kScalar + "db"), "w=int16[]{1}"},
    {checkpoint("(lp0\ng0\na" + kScalar + "a"), "1=int16[]{1}"},  // A list that holds itself.
    {checkpoint("(Va.b\n" + kScalar + "p0\nVa\n(Vb\ng0\ndd"), "a.b=int16[]{1}; a.b~2=int16[]{1}"},
    {checkpoint("(V_parameters\n(Vw\n" + kScalar + "p0\ndV_modules\n}Vcache\ng0\nd"), "w=int16[]{1}"},
    {checkpoint(sparse(tuple({3}))), "tensor=int16[3]{4, 2, 4}"},
    {zip_of({{"data.pkl", kScalar + "."}, {"data/0", kStorage}, {"byteorder", "big"}}), "tensor=int16[]{256}"},
    {zip_of({{"a\\b\\data\\0", kStorage}, {"a\\b\\data.pkl", kScalar + "."}, {"__MACOSX/x", ""}}, ZIP_CM_DEFLATE),
     "tensor=int16[]{1}"},
    {zip_of({{"sent.pt", checkpoint(kScalar)}}, ZIP_CM_DEFLATE), "tensor=int16[]{1}"},
    {legacy(kVector), "tensor=int16[4]{1, 2, 3, 4}"},
    {npy("{'descr': '<i2', 'fortran_order': True, 'shape': (2L, 2L), }"), "tensor=int16[2,2]{1, 3, 2, 4}"},
    {zip_of({{"a/w.npy", npy("{'descr': '>u2', 'shape': ()}")}}), "a/w=uint16[]{256}"},
    {safetensors(R"("shape":[2],"data_offsets":[4,8])"), "w=int16[2]{3, 4}"},
};

TEST(ReadModel, FindsEveryTensor) {
  for (const auto& [file, want] : kWeights) EXPECT_EQ(tensors_in(file), want);
}

TEST(ReadModel, NamesWhatIsWrong) {
  std::string flipped = checkpoint(kVector);
  flipped[flipped.find(kStorage)] ^= 1;
  for (const auto& [file, want] : {
           FileCase{"", "the file is empty"},
           FileCase{"version https://git-lfs.github.com/spec/v1\n", "Git LFS pointer"},
           FileCase{"\xef\xbb\xbf\r\n<!DOCTYPE HTML>", "HTML page"},
           FileCase{"GGUF\3", "GGUF model"},
           FileCase{"\x20\0\0\0ET12"s, "ExecuTorch"},
           FileCase{"\x08\x08\x12\x07pytorch", "ONNX model"},
           FileCase{zip_of({{"m/archive_format", "pt2"}, {"m/data/aotinductor/m.so", ""}}), "AOTInductor"},
           FileCase{"import torch", "not a PyTorch model"},
           FileCase{checkpoint(kVector).substr(0, 200), "truncated"},
           FileCase{flipped, "entry `data/0` fails its CRC check"},
           FileCase{checkpoint(tensor(tuple({1}), tuple({1}), 0, "9")), "entry `data/9` is missing"},
           FileCase{checkpoint(tensor(tuple({4}), tuple({1}), 1)), "needs 10 bytes but its storage has 8"},
           FileCase{checkpoint(tensor(tuple({2}), tuple({-1}))), "negative"},
           FileCase{checkpoint(sparse(tuple({2}))), "indices do not fit"},
           FileCase{checkpoint(sparse(tuple({int64_t{1} << 40}))), "too large to be made dense"},
           FileCase{legacy(kVector).substr(0, legacy(kVector).size() - 1), "truncated"},
           FileCase{safetensors(R"("shape":[2],"data_offsets":[6,10])"), "truncated"},
           FileCase{npy("{'descr': [('a', '<i2')]}"), "structured"},
           FileCase{checkpoint("ctorch._utils\n_rebuild_tensor_v2\n(" + sparse(tuple({3})) + "I0\n))tR"),
                    "used as a storage"},
           FileCase{"\x80\2" + kVector + ".", "kept outside"},
           FileCase{checkpoint("N" + repeated("\x85", 1000)), "nested more than 500 deep"},
           FileCase{checkpoint("(V" + repeated("k", 2000) + "\n" + kScalar + "d"), "longer than 1024"},
           FileCase{checkpoint("ca\nb\np0\n(" + repeated("N", 9000) + "tp1\n" + repeated("g0\ng1\nR", 99)),
                    "expands to more"},
       })
    EXPECT_THAT(tensors_in(file), HasSubstr(want));
}

TEST(ReadModel, OnlyEverSucceedsOrRefuses) {
  std::mt19937 random(1);
  for (const auto& [file, want] : kWeights) {
    for (int round = 0; round < 100; ++round) {
      std::string damaged = file;
      damaged[random() % file.size()] = static_cast<char>(random());
      if (round % 4 == 0) damaged.resize(random() % file.size());
      EXPECT_NO_THROW(tensors_in(damaged)) << want << ", round " << round;
    }
  }
}

TEST(ReadModel, SharesAStorageAndNotesGlobals) {
  const Model model = read_model(buffer_of(checkpoint("(" + kVector + kScalar + "cos\nsystem\nl")));
  const std::vector<NamedTensor> tensors = named_tensors(model);
  EXPECT_EQ(tensors.at(0).tensor->storage, tensors.at(1).tensor->storage);
  EXPECT_FALSE(model.pickled_globals.at("os.system"));
  EXPECT_TRUE(model.pickled_globals.at("torch._utils._rebuild_tensor_v2"));
}

TEST(ReadModel, KeepsShardsInTheirFolder) {
  std::string folder = testing::TempDir() + "shardsXXXXXX";
  ASSERT_NE(mkdtemp(folder.data()), nullptr);
  std::ofstream(folder + "/one") << safetensors(R"("shape":[1],"data_offsets":[0,2])");
  for (const auto& [shard, want] : {
           FileCase{"one", "w=int16[1]{1}"},
           FileCase{"two", "there is no file"},
           FileCase{"", "is a folder"},
           FileCase{"index", "can only be read from the folder"},
           FileCase{folder + "/one", "outside the index's folder"},
           FileCase{"a/../../one", "outside the index's folder"},
       }) {
    std::ofstream(folder + "/index") << R"({"weight_map": {"w": ")" + shard + "\"}}";
    EXPECT_THAT(tensors_or_refusal([&] { return read_model(folder + "/index"); }), HasSubstr(want)) << shard;
  }
  std::filesystem::remove_all(folder);
}

TEST(Pickle, ReadsEveryProtocol) {
  for (const auto& [pickle, want] : {
           FileCase{"(I01\nL-5L\nF0.5\nS'a\\x41'\nV\\u00e9\nt.", R"((True, -5, 0.5, "aA", "é"))"},
           FileCase{"\x80\2]q\0(\x8a\2\0\xffG\x3f\xf8\0\0\0\0\0\0\x88"s
                    "e.",
                    "[-256, 1.5, True]"},
           FileCase{"\x8a\x09\0\0\0\0\0\0\0\0\1."s, "1.8446744073709552e+19"},
           FileCase{"c_codecs\nencode\n(V\xe9\nVlatin1\ntR.", R"(b"\xe9")"},
           FileCase{"\x80\4\x8c\5torch\x8c\7float16\x93\x94h\0\x86."s, "(5, 5)"},
           FileCase{"cm\nC\n)\x81K\1K\2sK\3"s
                    "b.",
                    "m.C({1: 2}) with 3"},
       }) {
    Model model;
    EXPECT_EQ(to_text(unpickle(buffer_of(pickle), model)), want);
  }
}

TEST(Json, ReadsWhatPythonWrites) {
  const Json json = Json::parse(R"({"a": [-Infinity, "NaN", 9223372036854775807], "b": "\\\"\n\ud83d\ude00\\"})");
  EXPECT_EQ(json["a"].at(0).number(), -INFINITY);
  EXPECT_TRUE(std::isnan(json["a"].at(1).number()));
  EXPECT_EQ(json["a"].at(2).integer(), INT64_MAX);
  EXPECT_EQ(json["b"].text(), "\\\"\n😀\\");
  for (const std::string& text : {"[1,]"s, "{\"a\" 1}"s, "\"a\\\""s, "1 2"s, repeated("[", 300) + repeated("]", 300)})
    EXPECT_THROW(Json::parse(text), Error) << text;
}

}  // namespace
}  // namespace torchport
